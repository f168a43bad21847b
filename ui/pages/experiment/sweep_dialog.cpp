#include "ui/pages/experiment/sweep_dialog.h"

#include "core/config/values.h"
#include "ui/common/field_words.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QStandardItemModel>
#include <QToolButton>

namespace trainyard::ui {
namespace {

constexpr int randomMethod = 1;

// Not how a file is read, what is saved or logged, or where the work is done: none of these makes a better model.
bool isWorthSweeping(const Field& field) {
    const auto isOneOf = [&](const Strings& keys) { return std::ranges::count(keys, field.key) > 0; };
    const auto section = field.section();
    if (section == "data")
        return isOneOf({"data.train", "data.valid_fraction", "data.text", "data.text_pair", "data.system",
                        "data.max_length", "data.max_target_length", "data.corrections"});
    if (section == "checkpoint" || section == "federation") return field.key == "checkpoint.monitor";
    return !isOneOf({"name", "task", "train.eval_test", "train.log_every_n_steps", "train.recompute", "train.device",
                     "train.threads", "train.tensorboard", "schedule.step_count", "schedule.distill_epochs",
                     "schedule.distill_batch_size", "metrics.thresholds", "metrics.top_k", "metrics.derived"});
}

// Each assignment is key=value.
QString trialInWords(const Strings& assignments) {
    QStringList settings;
    for (const auto& assignment : assignments) {
        const auto equals = assignment.find('=');
        const auto key = assignment.substr(0, equals);
        const auto& field = fieldFor(key);
        settings << labelOf(field) + ": " + wordsFor(field, assignment.substr(equals + 1));
    }
    return settings.join(", ");
}

}

SweepDialog::SweepDialog(QWidget* parent, Config base, const std::string& task, RecipeChoices choices)
    : QDialog(parent), m_base(std::move(base)), m_choices(std::move(choices)), m_axisLayout(new QVBoxLayout),
      m_method(new QComboBox), m_draws(new QSpinBox), m_outcome(wrapping(makeLabel())) {
    const int unit = fontMetrics().height();
    auto resolved = m_base;
    resolved.task = task;
    for (const auto& field : fields())
        if (field.matters(resolved) && isWorthSweeping(field)) m_settings.push_back(&field);
    setWindowTitle(tr("Sweep"));
    m_method->addItems({tr("Every combination"), tr("Random search")});
    m_method->setAccessibleName(tr("Method"));
    m_draws->setRange(1, largestSweep);
    m_draws->setValue(8);
    m_draws->setSuffix(tr(" draws"));
    m_draws->setAccessibleName(tr("Number of draws"));
    m_outcome->setObjectName("sweepOutcome");
    m_outcome->setMinimumSize(unit * 34, unit * 3);
    m_outcome->setAlignment(Qt::AlignTop);
    auto* add = new QPushButton(tr("&Add a Setting"));
    add->setObjectName("addAxis");
    add->setAutoDefault(false);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    m_start = buttons->addButton(tr("Start Sweep"), QDialogButtonBox::AcceptRole);

    auto* layout = new QVBoxLayout(this);
    layout->setSizeConstraint(QLayout::SetFixedSize);
    layout->addWidget(wrapping(makeLabel(
        tr("Give values with commas between them, or a range such as 1..5. A range of fractions needs a random "
           "search. Each choice is run with every seed."),
        Tone::Muted)));
    layout->addLayout(m_axisLayout);
    layout->addLayout(rowOf({add, m_method, m_draws}));
    layout->addWidget(m_outcome);
    layout->addWidget(buttons);
    m_start->setDefault(true);

    connect(add, &QPushButton::clicked, this, &SweepDialog::addAxis);
    connect(m_method, &QComboBox::currentIndexChanged, this, &SweepDialog::refresh);
    connect(m_draws, &QSpinBox::valueChanged, this, &SweepDialog::refresh);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    addAxis();
}

// Each setting as the form calls it, under its heading, with its key as the item's data.
QComboBox* SweepDialog::makeSettingList() const {
    auto* list = new QComboBox;
    auto* items = new QStandardItemModel(list);
    std::string section;
    for (const auto* field : m_settings) {
        if (std::exchange(section, field->section()) != field->section()) {
            auto* heading = new QStandardItem(headingOf(section));
            auto bold = font();
            bold.setBold(true);
            heading->setFont(bold);
            heading->setFlags(Qt::NoItemFlags);
            items->appendRow(heading);
        }
        auto* item = new QStandardItem(labelOf(*field));
        item->setData(toQt(field->key), Qt::UserRole);
        item->setToolTip(plainToolTip(helpOf(*field) + "\n\n" + toQt(field->key)));
        items->appendRow(item);
    }
    list->setModel(items);
    list->setAccessibleName(tr("Setting"));
    list->setMaxVisibleItems(20);
    return list;
}

QString SweepDialog::hintFor(const Field& field) const {
    if (!field.choices.empty()) return toQt(join(field.choices, ", "));
    const auto choice = std::ranges::find(m_choices, field.key, &RecipeChoice::key);
    const auto value = choice == m_choices.end() ? displayValue(m_base, field) : choice->value;
    if (value == "true" || value == "false") return "true, false";
    return tr("now %1").arg(value.empty() ? unsetWords(field) : toQt(value));
}

void SweepDialog::addAxis() {
    const AxisRow axis{makeSettingList(), new QLineEdit};
    axis.key->setObjectName(QString("setting%1").arg(m_axes.size()));
    for (const auto* key : {"optimizer.lr", "seed", "train.batch_size", "train.epochs", "model.base"}) {
        axis.key->setCurrentIndex(axis.key->findData(key));
        if (std::ranges::none_of(m_axes, [&](const AxisRow& each) { return each.key->currentData() == key; })) break;
    }
    axis.values->setObjectName(QString("values%1").arg(m_axes.size()));
    axis.values->setAccessibleName(tr("Values to try"));
    auto* row = new QWidget;
    auto* remove = buttonFor(makeAction(row, {"removeAxis", tr("Remove"), {}, {}, "remove"}, [this, row, axis] {
        m_axes.removeIf([&](const AxisRow& each) { return each.key == axis.key; });
        row->deleteLater();
        refresh();
    }));
    remove->setToolButtonStyle(Qt::ToolButtonIconOnly);
    row->setLayout(rowOf({axis.key, axis.values, remove}, axis.values));
    row->layout()->setContentsMargins({});
    m_axisLayout->addWidget(row);
    m_axes << axis;
    connect(axis.key, &QComboBox::currentIndexChanged, this, &SweepDialog::refresh);
    connect(axis.values, &QLineEdit::textChanged, this, &SweepDialog::refresh);
    axis.values->setFocus();
    refresh();
}

void SweepDialog::refresh() {
    const bool random = m_method->currentIndex() == randomMethod;
    Sweep sweep{.randomTrials = random ? m_draws->value() : 0};
    for (const auto& [key, values] : m_axes) {
        const auto name = key->currentData().toString().toStdString();
        const auto& field = fieldFor(name);
        values->setPlaceholderText(hintFor(field));
        if (!values->text().trimmed().isEmpty()) sweep.axes.push_back({field.key, values->text().toStdString()});
    }
    m_draws->setEnabled(random);
    m_trials.clear();
    m_outcome->setForegroundRole(QPalette::WindowText);
    try {
        if (!sweep.axes.empty()) m_trials = trialsOf(m_base, sweep);
        const auto& first = m_trials.empty() ? Strings() : m_trials.front().assignments;
        m_outcome->setText(
            m_trials.empty()
                ? QString()
                : tr("Runs to queue: %1, starting with %2").arg(QString::number(m_trials.size()), trialInWords(first)));
    } catch (const std::exception& error) {
        m_outcome->setForegroundRole(QPalette::BrightText);
        m_outcome->setText(withoutPlace(problemOf(error)));
    }
    m_start->setEnabled(!m_trials.empty());
}

}

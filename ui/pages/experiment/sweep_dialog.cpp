#include "ui/pages/experiment/sweep_dialog.h"

#include "core/config/values.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QToolButton>

namespace trainyard::ui {
namespace {

constexpr int randomMethod = 1;

}

SweepDialog::SweepDialog(QWidget* parent, Config base)
    : QDialog(parent), m_base(std::move(base)), m_axisLayout(new QVBoxLayout), m_method(new QComboBox),
      m_draws(new QSpinBox), m_outcome(wrapping(makeLabel())) {
    const int unit = fontMetrics().height();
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

    connect(add, &QPushButton::clicked, this, [this] { addAxis(m_axes.size() == 1 ? "seed" : "train.batch_size"); });
    connect(m_method, &QComboBox::currentIndexChanged, this, &SweepDialog::refresh);
    connect(m_draws, &QSpinBox::valueChanged, this, &SweepDialog::refresh);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    addAxis("optimizer.lr");
}

void SweepDialog::addAxis(const QString& key) {
    const AxisRow axis{new QComboBox, new QLineEdit};
    for (const auto& field : fields())
        if (field.key != "name" && field.key != "checkpoint.folder") axis.key->addItem(toQt(field.key));
    axis.key->setCurrentText(key);
    axis.key->setAccessibleName(tr("Setting"));
    axis.key->setMaxVisibleItems(20);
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
        const auto name = key->currentText().toStdString();
        const auto& field = fieldFor(name);
        values->setPlaceholderText(field.choices.empty() ? tr("now %1").arg(toQt(yamlValue(m_base, field)))
                                                         : toQt(join(field.choices, ", ")));
        if (!values->text().trimmed().isEmpty()) sweep.axes.push_back({field.key, values->text().toStdString()});
    }
    m_draws->setEnabled(random);
    m_trials.clear();
    m_outcome->setForegroundRole(QPalette::WindowText);
    try {
        if (!sweep.axes.empty()) m_trials = trialsOf(m_base, sweep);
        const auto& first = m_trials.empty() ? Strings() : m_trials.front().assignments;
        m_outcome->setText(m_trials.empty() ? QString()
                                            : tr("Runs to queue: %1, starting with %2")
                                                  .arg(QString::number(m_trials.size()), toQt(join(first, ", "))));
    } catch (const std::exception& error) {
        m_outcome->setForegroundRole(QPalette::BrightText);
        m_outcome->setText(withoutPlace(problemOf(error)));
    }
    m_start->setEnabled(!m_trials.empty());
}

}

#include "ui/config/config_form.h"

#include "core/config/values.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QApplication>
#include <QFormLayout>
#include <QScrollBar>
#include <QTimer>

namespace trainyard::ui {
namespace {

// A data file's first configuration has these, and they say nothing that a user would not assume.
bool goesWithoutSaying(const std::string& key, const std::string& value) {
    return (key == "train.recipe" && value == "auto") || (key == "data.header" && value == "true");
}

// The auto recipe chooses these for every task.
bool isAlwaysChosen(const std::string& key) {
    return key == "train.epochs" || key == "train.batch_size" || key == "optimizer.lr" || key == "checkpoint.monitor";
}

}

ConfigForm::ConfigForm(ConfigDocument& document) : m_document(document) {
    auto* page = new QWidget;
    m_layout = new QFormLayout(page);
    m_layout->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    for (const auto& field : fields()) {
        if (const auto section = field.section(); !section.empty() && !m_headings.contains(section)) {
            auto* heading = m_headings[section] = makeLabel(headingOf(section), Tone::Heading);
            heading->setContentsMargins(0, fontMetrics().height() / 2, 0, 0);
            m_layout->addRow(heading);
        }
        auto* row = m_rows.emplace_back(new FieldRow(field, document));
        auto* label = makeLabel(labelOf(field));
        label->setToolTip(row->toolTip());
        label->setBuddy(row);
        m_layout->addRow(label, row);
    }
    setWidget(page);
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(&document, &ConfigDocument::opened, this, [this] { m_revealed.clear(); });
    connect(&document, &ConfigDocument::changed, this, &ConfigForm::updateVisibility);
    connect(qApp, &QApplication::focusChanged, this, [this](QWidget* /*from*/, QWidget* to) {
        if (const auto* row = to ? qobject_cast<FieldRow*>(to->parentWidget()) : nullptr)
            emit helpWanted(helpOf(row->field()));
    });
    updateVisibility();
}

void ConfigForm::setShowsAll(bool all) {
    m_showsAll = all;
    updateVisibility();
}

void ConfigForm::setFoundTask(const std::string& task, const Strings& alsoCommon) {
    if (task == m_foundTask && alsoCommon == m_alsoCommon) return;
    m_foundTask = task;
    m_alsoCommon = alsoCommon;
    updateVisibility();
}

Config ConfigForm::withFoundTask() const {
    auto resolved = m_document.config();
    if (resolved.task == "auto" && !m_foundTask.empty()) resolved.task = m_foundTask;
    return resolved;
}

void ConfigForm::updateVisibility() {
    const auto resolved = withFoundTask();
    std::set<std::string> sections;
    for (auto* row : m_rows) {
        const auto& field = row->field();
        // A row that has shown stays, even when its value goes back to the default.
        const auto value = yamlValue(m_document.config(), field);
        if (value != yamlValue({}, field) && !goesWithoutSaying(field.key, value)) m_revealed.insert(field.key);
        const bool isCommon = field.has(Field::Common) || std::ranges::count(m_alsoCommon, field.key) > 0;
        const bool offered = field.matters(resolved) && (m_showsAll || isCommon);
        const bool visible = offered || m_revealed.contains(field.key);
        m_layout->setRowVisible(row, visible);
        if (visible) sections.insert(field.section());
    }
    for (const auto& [section, heading] : m_headings) m_layout->setRowVisible(heading, sections.contains(section));
}

void ConfigForm::reveal(FieldRow* row) {
    m_revealed.insert(row->field().key);
    updateVisibility();
    emit revealed();
    row->setFocus();
    QMetaObject::invokeMethod(this, [this, row] { ensureWidgetVisible(row); }, Qt::QueuedConnection);  // once laid out
}

bool ConfigForm::showField(const std::string& key) {
    auto* row = rowFor(key);
    if (row) reveal(row);
    return row != nullptr;
}

void ConfigForm::showSection(const std::string& key) {
    auto* row = rowFor(key);
    emit revealed();
    row->setFocus();
    QTimer::singleShot(0, this, [this, heading = m_headings.at(row->field().section())] {
        m_layout->activate();
        widget()->resize(widget()->width(), std::max(viewport()->height(), widget()->sizeHint().height()));
        verticalScrollBar()->setValue(heading->y());
    });
}

bool ConfigForm::commit() {
    // Committing one row refreshes the others, so the one being typed in goes first.
    auto rows = m_rows;
    std::ranges::stable_partition(rows, &QWidget::hasFocus);
    const auto refused = std::ranges::find_if_not(rows, &FieldRow::commit);
    if (refused != rows.end()) reveal(*refused);
    return refused == rows.end();
}

FieldRow* ConfigForm::rowFor(const std::string& key) const {
    const auto row = std::ranges::find(m_rows, key, [](const FieldRow* each) { return each->field().key; });
    return row == m_rows.end() ? nullptr : *row;
}

void ConfigForm::showProblem(const Problem& problem) {
    auto* row = rowFor(problem.key);
    if (!row) return;
    row->showProblem(problem);
    m_revealed.insert(problem.key);
    updateVisibility();
}

void ConfigForm::setPicker(const std::string& key, FieldRow::Picker pick) { rowFor(key)->setPicker(std::move(pick)); }

void ConfigForm::offerMetrics(const QStringList& metrics) {
    for (auto* row : m_rows)
        if (namesMetric(row->field())) row->offer(metrics);
}

void ConfigForm::offerColumns(const QStringList& columns) {
    Config defaults;
    for (auto* row : m_rows) {
        const auto slot = row->field().slot(defaults);
        if (std::holds_alternative<std::optional<Column>*>(slot) || std::holds_alternative<std::vector<Column>*>(slot))
            row->offer(columns);
    }
}

void ConfigForm::showChoices(const RecipeChoices& choices, bool moreToCome) {
    const RecipeChoice toCome;
    for (auto* row : m_rows) {
        const auto& key = row->field().key;
        const auto found = std::ranges::find(choices, key, &RecipeChoice::key);
        const auto* choice = found == choices.end() || found->reason.empty() ? nullptr : &*found;
        if (!choice && moreToCome && isAlwaysChosen(key)) choice = &toCome;
        const auto toggle = std::ranges::find(choices, row->field().section() + ".enabled", &RecipeChoice::key);
        row->showChoice(choice, toggle != choices.end() && toggle->value == "true");
    }
}

}

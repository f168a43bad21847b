#include "ui/tasks/entities/entity_analysis.h"

#include "core/predict/loaded_model.h"
#include "core/tasks/entities/predictions.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QSplitter>

#include <algorithm>
#include <array>

namespace trainyard::ui {
namespace {

constexpr std::array mistakeKinds{EntityMistake::Kind::Missed, EntityMistake::Kind::Spurious,
                                  EntityMistake::Kind::WrongType, EntityMistake::Kind::WrongBounds};

QString kindText(EntityMistake::Kind kind) {
    switch (kind) {
    case EntityMistake::Kind::Missed: return EntityAnalysis::tr("Missed");
    case EntityMistake::Kind::Spurious: return EntityAnalysis::tr("Spurious");
    case EntityMistake::Kind::WrongType: return EntityAnalysis::tr("Wrong type");
    case EntityMistake::Kind::WrongBounds: return EntityAnalysis::tr("Wrong bounds");
    }
    return {};
}

bool involves(const EntityMistake& mistake, const std::string& type) {
    return (mistake.truth && mistake.truth->type == type) || (mistake.predicted && mistake.predicted->type == type);
}

// The text around the mistake, with only those of `entities` highlighted that touch it.
Cell mistakeCell(const EntityMistake& mistake, std::string_view text, const Entities& entities,
                 const TypeColours& colours) {
    constexpr std::size_t margin = 50;
    const auto first = (mistake.truth ? mistake.truth : mistake.predicted)->range;
    const auto second = (mistake.predicted ? mistake.predicted : mistake.truth)->range;
    const TextRange focus{.begin = std::min(first.begin, second.begin), .end = std::max(first.end, second.end)};
    Entities touching;
    for (const auto& entity : entities)
        if (entity.range.overlaps(focus)) touching.push_back(entity);
    return highlightedCell(highlight(text, touching, colours, contextAround(text, focus, margin)), text);
}

}

EntityAnalysis::EntityAnalysis()
    : m_types(new TableOf<TypeScore>("typeScores", tr("Types"))),
      m_mistakesTitle(shrinkable(makeLabel({}, Tone::Heading))), m_kind(new QComboBox),
      m_mistakes(new HighlightTable("entityMistakes", tr("Mistakes"), 2)) {
    m_types->followFirstRow();
    m_kind->setObjectName("mistakeKind");
    m_kind->setAccessibleName(tr("Kind of mistake"));
    m_kind->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_kind->addItems(QStringList(mistakeKinds.size() + 1));
    m_page = makeSplitter("entitySplit", Qt::Vertical, m_types,
                          stacked(rowOf({m_mistakesTitle, m_kind}, m_mistakesTitle), m_mistakes), 32);
    connect(m_types, &DataTable::picked, this, &EntityAnalysis::showMistakes);
    connect(m_kind, &QComboBox::currentIndexChanged, this, &EntityAnalysis::showMistakes);
}

void EntityAnalysis::setModel(const LoadedModel& model) { m_colours = TypeColours(model.labels().names); }

void EntityAnalysis::showNothing(const QString& reason) {
    m_report.reset();
    m_mistakesTitle->setText(tr("Mistakes"));
    m_kind->hide();
    for (auto* table : std::initializer_list<DataTable*>{m_types, m_mistakes}) {
        table->setEmptyState(reason);
        table->setContents({});
    }
}

void EntityAnalysis::present(std::shared_ptr<const ScoreReport> report) {
    const auto* entities = &dynamic_cast<const EntityScoreReport&>(*report).report();
    m_report = {std::move(report), entities};
    m_kind->show();
    showTypes();
    showMistakes();
}

QStringList EntityAnalysis::figures() const {
    if (!m_report) return {};
    return QStringList{tr("%L1 rows").arg(m_report->rows.size()), tr("%L1 entities").arg(m_report->total.support)} +
           figuresOf(m_report->metrics(), {"f1", "precision", "recall"});
}

void EntityAnalysis::showTypes() {
    auto types = m_report->types;
    std::ranges::stable_sort(types, {}, [](const TypeScore& each) { return each.counts.f1(); });
    types.insert(types.begin(), {.counts = m_report->total});
    const auto nameCell = [colours = m_colours](const TypeScore& each) {
        auto cell = withBar(textCell(each.type.empty() ? tr("All types") : toQt(each.type)), each.counts.f1());
        if (!each.type.empty()) cell.colour = colours.of(each.type);
        return cell;
    };
    m_types->setRows(std::move(types),
                     {{tr("Type, the weakest first"), nameCell},
                      {tr("F1"), [](const TypeScore& each) { return numberCell(each.counts.f1()); }},
                      {tr("Precision"), [](const TypeScore& each) { return numberCell(each.counts.precision()); }},
                      {tr("Recall"), [](const TypeScore& each) { return numberCell(each.counts.recall()); }},
                      {tr("Support"), [](const TypeScore& each) { return countCell(each.counts.support); }}},
                     [](const TypeScore& each) { return toQt(each.type); });
}

void EntityAnalysis::showMistakes() {
    if (!m_report) return;
    const auto type = m_types->selected().value_or(TypeScore()).type;
    const int chosenKind = m_kind->currentIndex() - 1;
    std::array<std::int64_t, mistakeKinds.size()> counts{};
    std::int64_t total = 0;
    std::vector<std::size_t> listed;
    for (std::size_t i = 0; i < m_report->mistakes.size(); ++i) {
        const auto& mistake = m_report->mistakes[i];
        if (!type.empty() && !involves(mistake, type)) continue;
        const auto kind = std::ranges::find(mistakeKinds, mistake.kind) - mistakeKinds.begin();
        ++counts.at(kind);
        ++total;
        if (chosenKind < 0 || kind == chosenKind) listed.push_back(i);
    }
    m_kind->setItemText(0, tr("Every kind (%L1)").arg(total));
    for (int kind = 0; kind < std::ssize(mistakeKinds); ++kind)
        m_kind->setItemText(kind + 1, QString("%1 (%L2)").arg(kindText(mistakeKinds.at(kind))).arg(counts.at(kind)));
    m_mistakesTitle->setText(type.empty() ? tr("Mistakes") : tr("Mistakes with %1").arg(toQt(type)));
    m_mistakes->setEmptyState(m_report->mistakes.empty() ? tr("Every entity is right.")
                                                         : tr("There is no such mistake."));

    const auto report = m_report;
    const auto side = [report, colours = m_colours](Entities TaggedRow::* entities) {
        return [report, colours, entities](std::size_t i) {
            const auto& mistake = report->mistakes[i];
            const auto& row = report->rows[mistake.row];
            return mistakeCell(mistake, row.text, row.*entities, colours);
        };
    };
    const auto score = [report](std::size_t i) {
        const auto& predicted = report->mistakes[i].predicted;
        return numberCell(predicted ? std::optional(predicted->score) : std::nullopt, 3);
    };
    m_mistakes->setRows(
        std::move(listed),
        {{tr("True"), side(&TaggedRow::truth)},
         {tr("Predicted"), side(&TaggedRow::predicted)},
         {tr("Mistake"), [report](std::size_t i) { return textCell(kindText(report->mistakes[i].kind)); }},
         {tr("Score"), score},
         {tr("Line"), [report](std::size_t i) { return countCell(report->rows[report->mistakes[i].row].line); }}},
        [](std::size_t i) { return QString::number(i); });
    m_mistakes->scrollToTop();
}

}

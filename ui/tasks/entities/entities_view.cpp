#include "ui/tasks/entities/entities_view.h"

#include "core/predict/loaded_model.h"
#include "core/tasks/entities/predictions.h"
#include "ui/common/count_table.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/tasks/entities/entity_analysis.h"

#include <QCoreApplication>
#include <QEvent>
#include <QTextEdit>

#include <algorithm>
#include <numeric>

namespace trainyard::ui {
namespace {

// The typed text with its entities highlighted, above a table of them.
class FoundEntitiesView final : public PredictionView {
public:
    FoundEntitiesView(const QString& name, TypeColours colours) : m_colours(std::move(colours)) {
        auto larger = font();
        larger.setPointSizeF(1.3 * larger.pointSizeF());
        m_text->setObjectName(name + "Highlights");
        m_text->setAccessibleName(tr("The text with its entities"));
        m_text->setReadOnly(true);
        m_text->setFont(larger);
        m_text->document()->setDocumentMargin(0.5 * fontMetrics().height());
        m_table->setEmptyState(tr("No entity was found."));
        auto* layout = new QVBoxLayout(this);
        layout->setContentsMargins({});
        layout->addWidget(m_text, 1);
        layout->addWidget(m_table, 2);
    }

    void present(const Example& /*row*/, const Predictions& predictions) override {
        const auto& row = dynamic_cast<const EntityPredictions&>(predictions).rows().front();
        m_highlighted = highlight(row.text, row.predicted, m_colours, {.end = row.text.size()});
        showText();
        const auto words = [text = row.text](const Entity& entity) {
            return textCell(std::string(entity.range.of(text)));
        };
        const auto type = [colours = m_colours](const Entity& entity) {
            auto cell = textCell(entity.type);
            cell.colour = colours.of(entity.type);
            return cell;
        };
        m_table->setRows(row.predicted,
                         {{tr("Entity"), words}, {tr("Type"), type}, {tr("Score"), [](const Entity& entity) {
                                                                          return numberCell(entity.score, 3);
                                                                      }}});
    }

protected:
    void changeEvent(QEvent* event) override {
        PredictionView::changeEvent(event);
        if (event->type() == QEvent::PaletteChange) showText();
    }

private:
    void showText() {
        const auto formatted = withTypeNames(m_highlighted, palette(), m_text->font());
        m_text->setPlainText(formatted.text);
        QTextCursor cursor(m_text->document());
        for (const auto& range : formatted.formats) {
            cursor.setPosition(range.start);
            cursor.setPosition(range.start + range.length, QTextCursor::KeepAnchor);
            cursor.setCharFormat(range.format);
        }
    }

    TypeColours m_colours;
    HighlightedText m_highlighted;
    QTextEdit* m_text = new QTextEdit;
    TableOf<Entity>* m_table = new TableOf<Entity>("foundEntities", tr("Entities"));
};

const Entities& entitiesOfRow(const Example& row) {
    static const Entities none;
    const auto* annotation = row.annotation.as<EntityAnnotation>();
    return annotation ? annotation->entities : none;
}

CountTable::Counts countByType(const Examples& rows, const Strings& types) {
    CountTable::Counts counts(types.size());
    for (const auto& row : rows)
        for (const auto& entity : entitiesOfRow(row))
            if (const auto type = std::ranges::find(types, entity.type); type != types.end())
                ++counts[type - types.begin()];
    return counts;
}

class EntitiesView final : public TaskView {
    Q_DECLARE_TR_FUNCTIONS(EntitiesView)

public:
    std::string task() const override { return "entities"; }

    std::optional<ExampleChoice> example() const override {
        return ExampleChoice{.name = "example-entities",
                             .buttonName = "entitiesExample",
                             .buttonText = tr("Try the e&ntities example"),
                             .detail = tr("Find people, organizations, places and dates in model-written sentences."),
                             .menuText = tr("Open the En&tities Example")};
    }

    DataSummary summarize(const std::shared_ptr<const Dataset>& dataset) const override {
        const auto& types = dataset->labels.names;
        const TypeColours colours(types);
        const auto trainCounts = countByType(dataset->train, types);
        std::vector<int> swatches;
        swatches.reserve(types.size());
        for (const auto& type : types) swatches.push_back(colours.of(type));
        auto* counts = new CountTable("typeCounts", tr("Types"));
        counts->setEmptyState(tr("The entity types and their counts appear here."));
        counts->present(tr("Type"), types, trainCounts, countByType(dataset->valid, types), swatches);
        return {
            .answers = tr("%L1 training entities of %L2 types")
                           .arg(std::reduce(trainCounts.begin(), trainCounts.end()))
                           .arg(types.size()),
            .rows = {.title = tr("Entities"), .page = dataset->train.empty() ? nullptr : makeRows(dataset, colours)},
            .overview = {.title = tr("Types"), .page = counts},
            .splitsLongRows = true};
    }

    PredictionView* makePredictionView(const QString& name, const LoadedModel& model) const override {
        return new FoundEntitiesView(name, TypeColours(model.labels().names));
    }

    AnalysisView* makeAnalysisView() const override { return new EntityAnalysis; }

private:
    static QWidget* makeRows(const std::shared_ptr<const Dataset>& dataset, const TypeColours& colours) {
        constexpr std::size_t mostListed = 10'000;
        std::vector<std::size_t> rows(std::min(dataset->train.size(), mostListed));
        std::iota(rows.begin(), rows.end(), 0);
        const auto text = [dataset, colours](std::size_t i) {
            constexpr std::size_t longestShown = 400;
            const auto& row = dataset->train[i];
            return highlightedCell(
                highlight(row.text, entitiesOfRow(row), colours, contextAround(row.text, {}, longestShown)), row.text);
        };
        auto* table = new HighlightTable("taggedRows", tr("Training rows with their entities"), 1);
        table->setRows(std::move(rows), {{tr("Text"), text}, {tr("Line"), [dataset](std::size_t i) {
                                                                  return countCell(dataset->train[i].line);
                                                              }}});
        return table;
    }
};

}

const TaskView& entitiesView() {
    static const EntitiesView view;
    return view;
}

}

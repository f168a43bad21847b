#include "core/tasks/entities/predictions.h"

#include "core/base/numbers.h"
#include "core/base/terminal_text.h"

#include <format>
#include <ranges>

namespace trainyard {
namespace {

std::string typeScoresText(const EntityReport& report) {
    std::vector<Strings> rows{{"Type", "Precision", "Recall", "F1", "True", "Predicted"}};
    for (const auto& [type, counts] : report.types)
        rows.push_back({type, formatMetric(counts.precision()), formatMetric(counts.recall()),
                        formatMetric(counts.f1()), std::to_string(counts.support), std::to_string(counts.predicted)});
    return formatTable(rows, 1);
}

// The number of each kind, and the first few of each.
std::string entityMistakesText(const EntityReport& report) {
    using enum EntityMistake::Kind;
    constexpr std::size_t mostOfEachKind = 5;
    std::vector<Strings> counts{{"Mistakes", "Count"}};
    std::vector<Strings> examples{{"For example", "True", "Predicted", "Line"}};
    for (const auto kind : {Missed, Spurious, WrongType, WrongBounds}) {
        const std::string name(nameOf(kind));
        counts.push_back({name, std::to_string(report.count(kind))});
        const auto isOfKind = [kind](const EntityMistake& mistake) { return mistake.kind == kind; };
        for (const auto& mistake : report.mistakes | std::views::filter(isOfKind) | std::views::take(mostOfEachKind)) {
            const auto& row = report.rows[mistake.row];
            const auto shown = [&](const std::optional<Entity>& entity) {
                if (!entity) return std::string("-");
                return std::format("{} {}", entity->type, inQuotes(replaced(entity->range.of(row.text), "\n", " ")));
            };
            examples.push_back({name, shown(mistake.truth), shown(mistake.predicted), std::to_string(row.line)});
        }
    }
    return formatTable(counts, 1) + (report.mistakes.empty() ? "" : "\n" + formatTable(examples, 3));
}

}

void EntityPredictions::addKeys(std::size_t row, Json& object) const {
    object["entities"] = entitiesJson(m_rows[row].text, m_rows[row].predicted);
}

Strings EntityPredictions::cells(std::size_t row) const {
    return {std::string(trimmed(jsonText(entitiesJson(m_rows[row].text, m_rows[row].predicted), -1)))};
}

std::string EntityPredictions::summary(std::size_t row) const {
    Strings parts;
    for (const auto& entity : m_rows[row].predicted)
        parts.push_back(std::format("{} ({}, {:.4f})", replaced(entity.range.of(m_rows[row].text), "\n", " "),
                                    entity.type, entity.score));
    return parts.empty() ? "No entities" : join(parts, ", ");
}

Json EntityScoreReport::json() const {
    constexpr std::size_t mostMistakes = 100;
    auto json = toJson(m_report);
    json["mistakes"] = mistakesJson(m_report, mostMistakes);
    return json;
}

std::string EntityScoreReport::text() const {
    std::vector<Strings> totals{{"rows", std::to_string(m_report.rows.size())}};
    for (const auto& [name, value] : metrics()) totals.push_back({name, formatMetric(value)});
    return typeScoresText(m_report) + "\n" + entityMistakesText(m_report) + "\n" + formatTable(totals, 1);
}

}

#include "core/tasks/entities/report.h"

#include "core/text/characters.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace trainyard {
namespace {

double ratioOrZero(std::int64_t above, std::int64_t below) {
    return below == 0 ? 0 : static_cast<double>(above) / static_cast<double>(below);
}

// Pairs each true entity with the first free prediction that overlaps it, so that no entity is in two mistakes.
void appendMistakes(const TaggedRow& row, std::size_t number, std::vector<EntityMistake>& mistakes) {
    using enum EntityMistake::Kind;
    auto truth = row.truth.begin();
    auto guess = row.predicted.begin();
    while (truth != row.truth.end() || guess != row.predicted.end()) {
        if (guess == row.predicted.end() || (truth != row.truth.end() && truth->range.end <= guess->range.begin)) {
            mistakes.push_back({.kind = Missed, .row = number, .truth = *truth++});
        } else if (truth == row.truth.end() || !truth->range.overlaps(guess->range)) {
            mistakes.push_back({.kind = Spurious, .row = number, .predicted = *guess++});
        } else {
            if (truth->range != guess->range || truth->type != guess->type)
                mistakes.push_back({.kind = truth->range == guess->range ? WrongType : WrongBounds,
                                    .row = number,
                                    .truth = *truth,
                                    .predicted = *guess});
            ++truth;
            ++guess;
        }
    }
}

Json spanJson(std::string_view text, const CharacterOffsets& offsets, const Entity& entity) {
    return {{"start", offsets.characterAt(entity.range.begin)},
            {"end", offsets.characterAt(entity.range.end)},
            {"text", entity.range.of(text)},
            {"label", entity.type}};
}

Json scoredSpanJson(std::string_view text, const CharacterOffsets& offsets, const Entity& entity) {
    auto json = spanJson(text, offsets, entity);
    json["score"] = entity.score;
    return json;
}

std::string jsonNameOf(EntityMistake::Kind kind) { return replaced(nameOf(kind), " ", "_"); }

}

double EntityCounts::precision() const { return ratioOrZero(right, predicted); }
double EntityCounts::recall() const { return ratioOrZero(right, support); }
double EntityCounts::f1() const { return ratioOrZero(2 * right, predicted + support); }
Results EntityCounts::metrics() const { return {{"f1", f1()}, {"precision", precision()}, {"recall", recall()}}; }

std::string_view nameOf(EntityMistake::Kind kind) {
    using enum EntityMistake::Kind;
    if (kind == Missed) return "missed";
    if (kind == Spurious) return "spurious";
    return kind == WrongType ? "wrong type" : "wrong bounds";
}

Results EntityReport::metrics() const {
    Results results{{"loss", loss}};
    mergeResults(results, total.metrics());
    return results;
}

std::int64_t EntityReport::count(EntityMistake::Kind kind) const {
    return std::ranges::count(mistakes, kind, &EntityMistake::kind);
}

EntityReport reportOnEntities(std::vector<TaggedRow> rows, const Strings& types) {
    EntityReport report{.rows = std::move(rows)};
    std::map<std::string, std::size_t> places;
    const auto countsOf = [&](const std::string& type) -> EntityCounts& {
        const auto [place, isNew] = places.try_emplace(type, report.types.size());
        if (isNew) report.types.push_back({.type = type});
        return report.types[place->second].counts;
    };
    for (const auto& type : types) countsOf(type);
    for (std::size_t number = 0; number < report.rows.size(); ++number) {
        const auto& row = report.rows[number];
        for (const auto& entity : row.truth) ++countsOf(entity.type).support;
        for (const auto& entity : row.predicted) {
            const auto truth = std::ranges::lower_bound(row.truth, entity.range.begin, {},
                                                        [](const Entity& each) { return each.range.begin; });
            auto& counts = countsOf(entity.type);
            ++counts.predicted;
            if (truth != row.truth.end() && truth->range == entity.range && truth->type == entity.type) ++counts.right;
        }
        appendMistakes(row, number, report.mistakes);
    }
    for (const auto& [type, counts] : report.types) {
        report.total.right += counts.right;
        report.total.predicted += counts.predicted;
        report.total.support += counts.support;
    }
    return report;
}

Assessment assessEntities(const EntityReport& report) {
    std::vector<EntityCounts> countsOfRow;
    countsOfRow.reserve(report.rows.size());
    for (const auto& row : report.rows) countsOfRow.push_back(reportOnEntities({row}, {}).total);
    const auto f1Of = [&](std::span<const std::int64_t> rows) {
        EntityCounts total;
        for (const auto row : rows) {
            total.right += countsOfRow[row].right;
            total.predicted += countsOfRow[row].predicted;
            total.support += countsOfRow[row].support;
        }
        return total.f1();
    };
    Assessment assessment{.metric = "f1",
                          .interval = bootstrapInterval(std::ssize(countsOfRow), f1Of),
                          .rows = std::ssize(countsOfRow),
                          .guess = "finding no entities",
                          .guessMetrics = EntityCounts().metrics()};
    for (const auto& [type, counts] : report.types) assessment.labels.push_back({type, counts.f1(), counts.support});
    return assessment;
}

Json entitiesJson(std::string_view text, const Entities& entities) {
    const CharacterOffsets offsets(text);
    auto list = Json::array();
    for (const auto& entity : entities) list.push_back(scoredSpanJson(text, offsets, entity));
    return list;
}

Json toJson(const EntityReport& report) {
    using enum EntityMistake::Kind;
    Json json{{"rows", report.rows.size()}, {"metrics", Json::object()}, {"labels", Json::array()}};
    for (const auto& [name, value] : report.metrics()) json["metrics"][name] = value;
    for (const auto& [type, counts] : report.types)
        json["labels"].push_back({{"label", type},
                                  {"precision", counts.precision()},
                                  {"recall", counts.recall()},
                                  {"f1", counts.f1()},
                                  {"support", counts.support},
                                  {"predicted", counts.predicted}});
    for (const auto kind : {Missed, Spurious, WrongType, WrongBounds})
        json["mistake_counts"][jsonNameOf(kind)] = report.count(kind);
    return json;
}

Json mistakesJson(const EntityReport& report, std::size_t most) {
    auto list = Json::array();
    for (const auto& mistake : report.mistakes | std::views::take(most)) {
        const auto& row = report.rows[mistake.row];
        const CharacterOffsets offsets(row.text);
        list.push_back(
            {{"line", row.line},
             {"text", row.text},
             {"kind", jsonNameOf(mistake.kind)},
             {"true", mistake.truth ? spanJson(row.text, offsets, *mistake.truth) : Json()},
             {"predicted", mistake.predicted ? scoredSpanJson(row.text, offsets, *mistake.predicted) : Json()}});
    }
    return list;
}

}

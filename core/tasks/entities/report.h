#pragma once

#include "core/base/json.h"
#include "core/metrics/results.h"
#include "core/tasks/entities/spans.h"
#include "core/tasks/measurement.h"

#include <cstdint>
#include <limits>

// Predicted entities beside the true ones. One is right only if its type and both its bounds are.
namespace trainyard {

// A ratio with nothing below the line is 0, as in seqeval.
struct EntityCounts {
    std::int64_t right = 0;
    std::int64_t predicted = 0;
    std::int64_t support = 0;  // the true entities

    double precision() const;
    double recall() const;
    double f1() const;
    // f1, precision and recall.
    Results metrics() const;
};

struct TypeScore {
    std::string type;
    EntityCounts counts;
};

struct TaggedRow {
    std::int64_t line = 0;
    std::string text;
    Entities truth;
    Entities predicted;
};

struct EntityMistake {
    // WrongType has the true bounds. WrongBounds overlaps the true entity, and may have another type too.
    enum class Kind { Missed, Spurious, WrongType, WrongBounds };

    Kind kind = Kind::Missed;
    std::size_t row = 0;              // in EntityReport::rows
    std::optional<Entity> truth;      // none if Spurious
    std::optional<Entity> predicted;  // none if Missed
};

// "missed", "spurious", "wrong type" or "wrong bounds".
std::string_view nameOf(EntityMistake::Kind kind);

struct EntityReport {
    std::vector<TaggedRow> rows;
    std::vector<TypeScore> types;
    EntityCounts total;
    std::vector<EntityMistake> mistakes;                     // in the order of the rows, and of each row's text
    double loss = std::numeric_limits<double>::quiet_NaN();  // the mean over the words

    // loss, f1, precision and recall.
    Results metrics() const;
    std::int64_t count(EntityMistake::Kind kind) const;
};

// Its types are `types`, and then any others that the rows have.
EntityReport reportOnEntities(std::vector<TaggedRow> rows, const Strings& types);
Assessment assessEntities(const EntityReport& report);

// [{start, end, text, label, score}], with offsets in characters.
Json entitiesJson(std::string_view text, const Entities& entities);
// The metrics, each type's scores and the number of each kind of mistake.
Json toJson(const EntityReport& report);
// The first few mistakes, each with its row's line and text.
Json mistakesJson(const EntityReport& report, std::size_t most);

}

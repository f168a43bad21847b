#pragma once

#include "core/data/examples.h"
#include "core/data/table.h"

// Tables whose rows hold a list of tokens and a list of tags, or a text and its spans. Errors are InputError.
namespace trainyard {

// Settles the header, and joins any lists that together are spans.
void settleEntityTable(Table& table, const DataConfig& data);

struct EntityColumns {
    enum class Kind { Tags, Spans };

    Kind kind = Kind::Tags;
    std::size_t text = 0;  // or the tokens
    std::size_t answers = 0;
};

// The columns whose contents show that they hold entities. They are those of data.text and data.label, if set.
std::optional<EntityColumns> evidentEntityColumns(const Table& table, const DataConfig& data);
// The same, or else those whose names say so, in which reading then finds what is wrong.
EntityColumns entityColumnsOf(const Table& table, const DataConfig& data);

// A row for each of the table's, but for repeats of its header. `numberedTags` says what tags that are numbers stand
// for.
Examples entityRowsOf(const Table& table, const EntityColumns& columns, const Strings& numberedTags, Strings& warnings);

// The rows of a column of token lists, with no entities. Empty if it does not hold lists.
std::optional<Examples> tokenListsOf(const Table& table, std::size_t column);

}

#pragma once

#include "core/data/table.h"

// Finds the texts and the number in a table. Errors are InputError.
namespace trainyard {

// Whether people often call a column of quantities this.
bool isScoreName(std::string_view name);
// Whether a few short texts make up the column, as labels do.
bool holdsCategories(const TableColumn& column);

// Turns the header row into the columns' names. A first row with a number in a column of numbers is data.
void settleScoreHeader(Table& table, DataConfig data, Strings& warnings);

// The column in data.label, else the one that holds the numbers to learn, if that is clear.
std::optional<std::size_t> findScoreColumn(const Table& table, const DataConfig& data);

// Fills in data.text, and data.text_pair if the file has a pair, unless data.text is set.
DataConfig withTextColumns(const Table& table, DataConfig data);
// The same, with data.label too.
DataConfig withScoreColumns(const Table& table, DataConfig data);

}

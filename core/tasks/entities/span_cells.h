#pragma once

#include "core/base/json.h"
#include "core/data/table.h"
#include "core/tasks/entities/spans.h"

// Entities that a file gives as ranges of characters.
namespace trainyard {

struct GivenSpan {
    std::int64_t start = 0;  // in code points
    std::int64_t end = 0;
    std::string label;
    std::optional<std::string> text;
};

// From objects with a start, an end and a label, or from triples of those. A blank cell has no spans.
// Empty if the cell holds anything else.
std::optional<std::vector<GivenSpan>> spansIn(const TableColumn& column, std::size_t row);

// The datasets library saves a list of objects as an object of lists: entities.start, entities.end, entities.label.
// This puts one column of spans in the place of each such group.
void mergeSpanColumns(Table& table);

struct PlacedSpans {
    Entities entities;
    bool trimmed = false;  // whether any had white space at an edge
};

// Throws InputError, with the file and line of `place`, if a span is out of range, is blank, overlaps another or is not
// the text that it says it is.
PlacedSpans placeSpans(std::vector<GivenSpan> spans, std::string_view text, const Problem& place);

}

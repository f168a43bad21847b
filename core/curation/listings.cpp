#include "core/curation/listings.h"

#include <format>

namespace trainyard {
namespace {

OutputColumns columnsOfListedRow(bool hasPairs) {
    OutputColumns columns{{.name = "line", .type = CellType::Integer}, {.name = "text"}};
    if (hasPairs) columns.push_back({.name = "text_pair"});
    return columns;
}

Strings cellsOfListedRow(const Example& row, bool hasPairs, const Strings& rest) {
    Strings cells{std::to_string(row.line), row.text};
    if (hasPairs) cells.push_back(row.pair.value_or(""));
    cells.insert(cells.end(), rest.begin(), rest.end());
    return cells;
}

OutputColumn listedAnswerColumn(std::string name, const LabelSet& labels) {
    return {.name = std::move(name),
            .type = labels.names.empty() ? CellType::Real : CellType::Text,
            .holdsLists = labels.multiLabel};
}

std::string listedLabelsCell(const std::vector<int>& positions, const LabelSet& labels) {
    Strings names;
    names.reserve(positions.size());
    for (const int position : positions) names.push_back(labels.names[position]);
    return join(names, listSeparator);
}

}

void Listing::addTo(TableWriter& writer) const {
    constexpr std::size_t rowsAtOnce = 8192;
    for (std::size_t first = 0; first < rows; first += rowsAtOnce) {
        std::vector<Strings> part;
        for (auto row = first; row < std::min(rows, first + rowsAtOnce); ++row) part.push_back(cellsOf(row));
        writer.add(part);
    }
}

void Listing::writeTo(const std::filesystem::path& file) const {
    checkTableFits(file, static_cast<std::int64_t>(rows), columns.size());
    writeTableFile(file, columns, [&](TableWriter& writer) { addTo(writer); });
}

std::string Listing::json() const {
    std::string text;
    const auto writer = makeTableWriter(TableFormat::Json, columns, [&](std::string_view bytes) { text += bytes; });
    addTo(*writer);
    writer->finish();
    return text;
}

Listing listingOf(const Audit& audit, const CorrectedRows& rows) {
    const bool hasPairs = rows.size() > 0 && rows.original(0).pair;
    auto columns = columnsOfListedRow(hasPairs);
    columns.insert(columns.end(), {listedAnswerColumn("label", rows.labels()),
                                   listedAnswerColumn("suggested", rows.labels()),
                                   {.name = "score", .type = CellType::Real},
                                   {.name = "suspect", .type = CellType::Boolean}});
    return {.columns = columns, .rows = audit.findings.size(), .cellsOf = [&audit, &rows, hasPairs](std::size_t place) {
                const auto& finding = audit.findings[place];
                const auto suggested = rows.labels().names.empty() ? std::format("{}", finding.suggestedValue)
                                                                   : listedLabelsCell(finding.suggested, rows.labels());
                return cellsOfListedRow(rows.original(finding.row), hasPairs,
                                        {join(rows.answerOf(finding.row), listSeparator), suggested,
                                         std::format("{:.6f}", finding.score), finding.isSuspect ? "true" : "false"});
            }};
}

Listing listingOf(const std::vector<Suggestion>& suggestions, const Examples& pool, const LabelSet& labels) {
    const bool hasPairs = !pool.empty() && pool.front().pair;
    auto columns = columnsOfListedRow(hasPairs);
    columns.insert(columns.end(),
                   {listedAnswerColumn("suggested", labels), {.name = "confidence", .type = CellType::Real}});
    return {.columns = columns,
            .rows = suggestions.size(),
            .cellsOf = [&suggestions, &pool, &labels, hasPairs](std::size_t place) {
                const auto& each = suggestions[place];
                return cellsOfListedRow(
                    pool[each.row], hasPairs,
                    {listedLabelsCell(each.suggested, labels), std::format("{:.6f}", each.confidence)});
            }};
}

}

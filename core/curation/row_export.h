#pragma once

#include "core/curation/row_list.h"
#include "core/curation/row_map.h"

#include <span>

namespace trainyard {

// The map of all the rows, dropped ones too, so that it holds whatever is dropped or brought back. MapPoint::row is a
// row's number. Throws InputError or Stopped.
std::vector<MapPoint> mapOfRows(const CorrectedRows& rows, RowEmbedder& embedder, std::int64_t seed,
                                const Watcher& watcher = {});

// Some rows of a list, on their way to a file or the clipboard. All that it is given has to outlive it.
class RowExport {
public:
    // With a map there are the columns x and y, which are empty for a row that is not on it.
    RowExport(const RowList& list, std::span<const std::size_t> rows, const std::vector<MapPoint>* map = nullptr)
        : m_list(list), m_rows(rows), m_map(map) {}

    OutputColumns columns() const;
    // It does not finish the writer. Throws Stopped.
    void writeTo(TableWriter& writer, const Watcher& watcher = {}) const;
    // In the format of its name, and never over the data or its corrections. Returns warnings. Throws InputError.
    Strings writeTo(const std::filesystem::path& file, const Watcher& watcher = {}) const;
    // With tabs between the cells and no header, so that a spreadsheet takes each as the text that it is.
    // Nothing if it would be too long.
    std::optional<std::string> clipboardText(bool textsOnly, std::size_t mostBytes) const;

private:
    Strings cellsOf(std::size_t row) const;

    const RowList& m_list;
    std::span<const std::size_t> m_rows;
    const std::vector<MapPoint>* m_map;
};

}

#pragma once

#include "core/data/examples.h"
#include "core/data/table.h"

#include <concepts>
#include <functional>

// Reads a file to predict, a part at a time. Row n of what comes out is row n of the file. Errors are InputError.
namespace trainyard {

// Takes the rows of one part. If it is made from a function of two arguments, that also gets the file's own columns,
// with a cell for each of those rows. A file that is no table has none.
class RowSink {
public:
    using Columns = std::vector<TableColumn>;

    template <std::invocable<Examples> Take>
        requires(!std::same_as<Take, RowSink>)
    RowSink(Take take) : m_take([take](Examples rows, const Columns&) { take(std::move(rows)); }) {}
    template <std::invocable<Examples, const Columns&> Take>
        requires(!std::same_as<Take, RowSink>)
    RowSink(Take take) : m_take(std::move(take)) {}

    void operator()(Examples rows, const Columns& columns = {}) const { m_take(std::move(rows), columns); }

private:
    std::function<void(Examples, const Columns&)> m_take;
};

// One row for each of the table's. Its header is settled, and the layout names its columns of text.
using TableToRows = std::function<Examples(const Table&, const DataConfig&)>;
Examples textsOf(const Table& table, const DataConfig& layout);

// `layout` is the file's own, as layoutOfNewFile gives it.
void readTextParts(const std::filesystem::path& file, DataConfig layout, Strings& warnings, const RowSink& take,
                   const TableToRows& rowsOf = textsOf);
// The file, or those of a folder. Warns of documents, which only in class folders are one row each.
std::vector<std::filesystem::path> filesToPredictAt(const std::filesystem::path& path, Strings& warnings);
// For a file or a folder, with the settings of a run.
void loadTextsInParts(const std::filesystem::path& path, const DataConfig& run, Strings& warnings, const RowSink& take);

// All the parts that `read` hands to its sink.
Examples joinParts(const std::function<void(const RowSink&)>& read);

}

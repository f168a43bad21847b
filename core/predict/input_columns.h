#pragma once

#include "core/data/examples.h"
#include "core/data/writers/table_writer.h"

#include <set>

namespace trainyard {

// The columns of a file to predict, gathered from all its parts. In JSON Lines or a folder, the parts may differ in
// them.
class InputColumns {
public:
    explicit InputColumns(std::filesystem::path file = {}) : m_file(std::move(file)) {}

    // `part` has a cell for each of the rows, or no columns if the file is no table.
    void add(const Examples& rows, const std::vector<TableColumn>& part);

    // The most texts that a row has.
    std::size_t sourceCount() const { return m_sourceCount; }
    // With distinct names. One that has none is called after the source that it holds, or else after its place.
    OutputColumns columns() const;
    // The column that has just this text in every row, if there is one.
    std::optional<std::size_t> holderOf(std::size_t source) const;
    // As data.text finds a column, but a number is first tried as a name. Throws InputError.
    std::size_t find(const Column& column) const;
    // One row of a part that was added, with a cell for each of columns() that is known so far.
    Strings cellsOf(const std::vector<TableColumn>& part, const std::vector<std::size_t>& places,
                    std::size_t row) const;
    // Where each column of such a part is in columns(). Throws InputError for a new one.
    std::vector<std::size_t> placesOf(const std::vector<TableColumn>& part) const;

private:
    using Key = std::pair<std::string, std::size_t>;  // a name, and how many columns before this one have it too

    struct Entry {
        OutputColumn column;
        std::set<std::size_t> sources;  // those that it has equalled so far
        bool hasLongIntegers = false;   // which a real number would round
    };

    static std::vector<Key> keysOf(const std::vector<TableColumn>& part);

    std::filesystem::path m_file;
    std::vector<Entry> m_entries;
    std::map<Key, std::size_t> m_places;
    std::size_t m_sourceCount = 1;
    bool m_hasRows = false;
};

// What predictions call a row's texts: text, text_pair, text_3 ...
std::string sourceName(std::size_t source);

}

#pragma once

#include "core/base/watcher.h"
#include "core/data/file_rows.h"
#include "core/data/writers/table_writer.h"

namespace trainyard {

// What a list of rows needs that no correction changes, and that takes long to find. Each has FileRows' numbers.
struct RowCatalog {
    // A column of the user's that the model does not read, such as an id.
    struct OtherColumn {
        OutputColumn heading;
        Strings cells;
    };

    std::vector<std::size_t> fileOrder;
    std::vector<std::uint64_t> likeness;  // likenessHashOf each row
    std::vector<OtherColumn> otherColumns;
    std::size_t sources = 1;  // the most texts that a row has
    bool hasContext = false;
    bool hasSeveralTargets = false;
};

std::uint64_t likenessHashOf(const Example& row);

// It reads the files again for their other columns. Those are left out where a row's line does not say which row of a
// table it is, as in a folder of files. Throws Stopped.
RowCatalog catalogOf(const FileRows& files, const Watcher& watcher = {});

}

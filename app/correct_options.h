#pragma once

#include "core/base/strings.h"

#include <cstdint>

namespace trainyard::app {

// Those of `correct`, which also takes Options::texts, pairs and output.
struct CorrectOptions {
    std::vector<std::int64_t> lines;
    std::string file = "train";  // which one the lines, texts and copy are of
    Strings labels;
    bool drop = false;
    bool confirm = false;
    bool restore = false;
    bool add = false;
    Strings renamed;
    std::string newName;
    std::string auditFile;
    std::string labelledFile;
    std::string encoding = "UTF-8";  // of those two
    bool allowsNewLabels = false;
    Strings duplicates;
    std::int64_t undone = 0;
    bool prune = false;
    bool dryRun = false;
};

}

#pragma once

#include "core/curation/row_query.h"

namespace trainyard::app {

// What the command `rows` is asked for.
struct RowsOptions {
    RowQuery query;
    std::string sortBy;
    std::int64_t most = 0;  // 0 for all
    bool withMap = false;
};

}

#pragma once

#include "core/base/strings.h"
#include "ui/common/data_table.h"

namespace trainyard::ui {

// How often each of some names occurs in the training and the validation rows, the commonest first.
class CountTable : public TableOf<std::size_t> {
public:
    using Counts = std::vector<std::int64_t>;
    using TableOf::TableOf;

    // `colours` is empty, or has the series colour of each name's swatch.
    void present(const QString& heading, const Strings& names, const Counts& train, const Counts& valid,
                 const std::vector<int>& colours = {});
};

}

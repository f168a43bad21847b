#include "ui/common/count_table.h"

#include <algorithm>
#include <numeric>

namespace trainyard::ui {

void CountTable::present(const QString& heading, const Strings& names, const Counts& train, const Counts& valid,
                         const std::vector<int>& colours) {
    std::vector<std::size_t> order(names.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t name) { return train[name]; });
    const double most = order.empty() ? 1 : static_cast<double>(train[order.front()]);
    const auto nameCell = [names, train, colours, most](std::size_t name) {
        auto cell = withBar(textCell(names[name]), static_cast<double>(train[name]) / most);
        if (!colours.empty()) cell.colour = colours[name];
        return cell;
    };
    setRows(order, {{heading, nameCell},
                    {DataTable::tr("Train"), [train](std::size_t name) { return countCell(train[name]); }},
                    {DataTable::tr("Valid"), [valid](std::size_t name) { return countCell(valid[name]); }}});
}

}

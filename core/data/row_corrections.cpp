#include "core/data/row_corrections.h"

#include <algorithm>

namespace trainyard {
namespace {

// Calls `visit` with the key and the rows of each set of identical rows that has one of `picked`.
template <typename Visit>
void forEachPickedKey(const CorrectedRows& rows, const std::vector<std::size_t>& picked, const Visit& visit) {
    std::vector<bool> visited(rows.size());
    for (const auto row : picked) {
        if (visited[row]) continue;
        auto key = rows.key(row);
        const auto identical = rows.find(key);
        for (const auto each : identical) visited[each] = true;
        visit(std::move(key), identical);
    }
}

}

Corrections relabelsOfRows(const CorrectedRows& rows, const std::vector<std::size_t>& picked, const Strings& answer) {
    auto changing = picked;
    std::erase_if(changing, [&](std::size_t row) {
        return !rows.isDropped(row) && std::ranges::is_permutation(rows.answerOf(row), answer);
    });
    Corrections corrections;
    forEachPickedKey(rows, changing, [&](RowKey key, const std::vector<std::size_t>&) {
        corrections.push_back(Correction::relabel(std::move(key), answer));
    });
    return corrections;
}

Corrections dropsOfRows(const CorrectedRows& rows, const std::vector<std::size_t>& picked) {
    auto going = picked;
    std::erase_if(going, [&](std::size_t row) { return rows.isDropped(row); });
    std::vector<bool> goes(rows.size());
    for (const auto row : going) goes[row] = true;
    Corrections corrections;
    forEachPickedKey(rows, going, [&](RowKey key, const std::vector<std::size_t>& identical) {
        const bool oneStays =
            std::ranges::any_of(identical, [&](std::size_t row) { return !goes[row] && !rows.isDropped(row); });
        corrections.push_back(oneStays ? Correction::dropRepeats(std::move(key)) : Correction::drop(std::move(key)));
    });
    return corrections;
}

}

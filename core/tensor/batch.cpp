#include "core/tensor/batch.h"

#include <algorithm>

namespace trainyard {
namespace {

template <typename T>
std::vector<T> sliced(const std::vector<T>& values, std::int64_t first, std::int64_t end) {
    return values.empty() ? values : std::vector<T>(values.begin() + first, values.begin() + end);
}

}

Batch partOf(const Batch& whole, std::int64_t first, std::int64_t end) {
    ShardOffsets around{.rowsBefore = first, .tokensBefore = whole.offsets[first]};
    std::int64_t outputsEnd = 0;
    for (std::int64_t row = 0; row < whole.rows(); ++row) {
        if (row < first) around.outputsBefore += whole.outputsOf(row);
        if (row < end) outputsEnd += whole.outputsOf(row);
        around.longestRow = std::max(around.longestRow, whole.lengthOf(row));
        around.mostOutputs = std::max(around.mostOutputs, whole.outputsOf(row));
    }
    const auto labels = std::ssize(whole.targets) / whole.rows();
    Batch part{.tokens = sliced(whole.tokens, around.tokensBefore, whole.offsets[end]),
               .types = sliced(whole.types, around.tokensBefore, whole.offsets[end]),
               .offsets = sliced(whole.offsets, first, end + 1),
               .targets = sliced(whole.targets, first * labels, end * labels),
               .positions = sliced(whole.positions, around.tokensBefore, whole.offsets[end]),
               .infills = sliced(whole.infills, first, end),
               .answers = sliced(whole.answers, around.outputsBefore, outputsEnd),
               .shard = around};
    for (auto& offset : part.offsets) offset -= around.tokensBefore;
    return part;
}

}

#include "core/train/folds.h"

#include "core/base/random.h"

namespace trainyard {

std::vector<Fold> foldsOf(const Plan& plan, RowNumbers rows, std::int64_t count) {
    std::vector<std::int64_t> labelRows(plan.labelCount());
    for (const auto row : rows)
        for (const int label : plan.train.labelsOf(row)) ++labelRows[label];
    const auto rarestLabel = [&](std::int64_t row) {
        const auto& labels = plan.train.labelsOf(row);
        return labels.empty() ? -1 : std::ranges::min(labels, {}, [&](int label) { return labelRows[label]; });
    };
    shuffle(rows, randomKey(plan.config.seed, RandomStream::Folds, 0));
    std::ranges::stable_sort(rows, {}, rarestLabel);

    std::vector<Fold> folds(count);
    std::int64_t dealt = 0;
    for (const auto row : rows) {
        const auto own = row < plan.dataRows() ? dealt++ % count : -1;
        for (std::int64_t fold = 0; fold < count; ++fold)
            (fold == own ? folds[fold].heldOut : folds[fold].trained).push_back(row);
    }
    for (auto& fold : folds) {
        std::ranges::sort(fold.trained);
        std::ranges::sort(fold.heldOut);
    }
    return folds;
}

std::vector<Fold> foldsOf(const Plan& plan) {
    return foldsOf(plan, rowOrder(plan.train.size(), 0, 0, false), plan.config.train.folds);
}

}

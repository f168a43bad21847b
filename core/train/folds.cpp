#include "core/train/folds.h"

#include "core/base/random.h"
#include "core/data/rarest_label.h"
#include "core/tasks/choice.h"

#include <map>
#include <set>

namespace trainyard {
namespace {

// For each row, the first of `rows` with the same tokens. With too few different texts, each row is its own.
std::map<std::int64_t, std::int64_t> firstTwinsOf(const Plan& plan, const RowNumbers& rows, std::int64_t folds) {
    std::map<std::vector<std::int32_t>, std::int64_t> firstRows;
    std::map<std::int64_t, std::int64_t> twins;
    for (const auto row : rows) {
        const auto tokens = plan.train.tokensOf(row);
        if (row < plan.dataRows())
            twins[row] = firstRows.try_emplace({tokens.begin(), tokens.end()}, row).first->second;
    }
    if (plan.config.data.readsAsFirstRelease() || std::ssize(firstRows) < 2 * folds)
        for (auto& [row, twin] : twins) twin = row;
    return twins;
}

}

std::vector<Fold> foldsOf(const Plan& plan, RowNumbers rows, std::int64_t count) {
    std::vector<std::int64_t> labelRows(plan.labelCount());
    for (const auto row : rows)
        for (const int label : plan.train.labelsOf(row)) ++labelRows[label];
    shuffle(rows, randomKey(plan.config.seed, RandomStream::Folds, 0));
    std::ranges::stable_sort(rows, {},
                             [&](std::int64_t row) { return rarestLabel(plan.train.labelsOf(row), labelRows); });

    std::vector<Fold> folds(count);
    const auto twins = firstTwinsOf(plan, rows, count);
    std::map<std::int64_t, std::int64_t> foldOfTwin;
    for (const auto row : rows) {
        const auto next = std::ssize(foldOfTwin) % count;
        const auto own = row < plan.dataRows() ? foldOfTwin.try_emplace(twins.at(row), next).first->second : -1;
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
    const auto count = plan.config.train.folds;
    if (plan.foldOfRow.empty()) return foldsOf(plan, rowOrder(plan.train.size(), 0, 0, false), count);
    std::vector<Fold> folds(count);
    for (std::int64_t row = 0; row < plan.train.size(); ++row) {
        const auto own = row < plan.dataRows() ? plan.foldOfRow[row] : -1;
        for (std::int64_t fold = 0; fold < count; ++fold)
            (fold == own ? folds[fold].heldOut : folds[fold].trained).push_back(row);
    }
    return folds;
}

RowNumbers foldsBeforeCorrections(const Plan& plan, const Dataset& dataset, const Watcher& watcher) {
    const auto& places = dataset.uncorrectedPlaces;
    if (plan.config.train.folds == 0 || !dataset.uncorrected || std::ssize(places) != plan.dataRows()) return {};
    Plan before{.config = plan.config, .labels = dataset.uncorrected->labels, .model = plan.model};
    try {
        auto prepared =
            taskNamed(plan.config.task).prepare({before.config, before.model, *dataset.uncorrected, watcher});
        before.train = std::move(prepared.train);
        before.addedRows = prepared.addedRows;
    } catch (const InputError&) {
        return {};  // the settings suit only the corrected rows, so there is no such run
    }
    const auto folds = foldsOf(before);
    RowNumbers foldOfPlace(before.dataRows());
    for (std::int64_t fold = 0; fold < std::ssize(folds); ++fold)
        for (const auto row : folds[fold].heldOut) foldOfPlace[row] = fold;
    RowNumbers foldOfRow(places.size());
    std::ranges::transform(places, foldOfRow.begin(), [&](std::int64_t place) { return foldOfPlace.at(place); });
    return std::set(foldOfRow.begin(), foldOfRow.end()).size() == folds.size() ? foldOfRow : RowNumbers();
}

}

#include "core/train/origin.h"

#include "core/base/files.h"
#include "core/models/licence.h"
#include "core/store/checkpoints.h"
#include "core/train/plan.h"

namespace trainyard {
namespace {

// Empty if it cannot be read, or comes from a version that did not record its origin.
Facts baseRecordedIn(const std::filesystem::path& checkpoint) {
    try {
        auto origin = readCheckpointInfo(checkpoint).origin;
        std::erase_if(origin, [](const auto& each) {
            return !each.first.starts_with("base") && !each.first.starts_with("licence") && each.first != "revision";
        });
        return origin;
    } catch (const InputError&) {
        return {};
    }
}

void addShapeOfRows(Facts& origin, const Plan& plan) {
    const auto rows = plan.usersRows();
    if (rows == 0) return;
    std::int64_t tokens = 0;
    std::int64_t longest = 0;
    std::vector<std::int64_t> rowsByLabel(plan.labels.names.size());
    for (std::int64_t row = 0; row < rows; ++row) {
        tokens += plan.train.lengthOf(row);
        longest = std::max(longest, plan.train.lengthOf(row));
        for (const int label : plan.train.labelsOf(row)) ++rowsByLabel.at(label);
    }
    origin["train_rows"] = std::to_string(rows);
    origin["mean_tokens"] = std::to_string((tokens + rows / 2) / rows);
    origin["most_tokens"] = std::to_string(longest);
    if (rowsByLabel.empty() || std::ranges::max(rowsByLabel) == 0) return;
    origin["fewest_label_rows"] = std::to_string(std::ranges::min(rowsByLabel));
    origin["most_label_rows"] = std::to_string(std::ranges::max(rowsByLabel));
}

}

Facts originOfBase(const std::string& name, const std::string& revision) {
    const std::filesystem::path folder = name;
    if (!folder.is_absolute()) return {{"base", name}, {"revision", revision}};
    if (auto recorded = isCheckpointFolder(folder) ? baseRecordedIn(folder) : Facts(); !recorded.empty())
        return recorded;
    auto origin = licenceOfFolder(folder);
    origin["base_folder"] = resolvePath(folder).filename().string();
    return origin;
}

Facts originOf(const Plan& plan) {
    const auto& config = plan.config;
    auto origin = originOfBase(config.model.base, plan.model.revision);
    addShapeOfRows(origin, plan);
    for (const auto& [key, count] : {std::pair{"valid_rows", plan.valid.size()},
                                     {"test_rows", plan.test.size()},
                                     {"folds", config.train.folds},
                                     {"sites", config.coordinates() ? config.federation.sites : 0}})
        if (count > 0) origin[key] = std::to_string(count);
    std::erase_if(origin, [](const auto& each) { return each.second.empty(); });
    return origin;
}

}

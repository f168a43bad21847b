#include "core/tasks/classification/recipe_hints.h"

#include "core/data/label_words.h"
#include "core/tasks/classification/assessment.h"
#include "core/tasks/classification/training.h"

#include <algorithm>
#include <format>

namespace trainyard {
namespace {

// With more rows of every label, their names add nothing.
constexpr std::int64_t mostRowsForNames = 50;

void chooseDecisionRule(const Config& config, const LabelSet& labels, RecipeHints& hints) {
    hints.choices.push_back({"metrics.calibrate", "true", "a probability of 0.9 should be right nine times in ten"});
    if (isSetByUser(config, "metrics.threshold")) return;
    if (labels.multiLabel)
        hints.choices.push_back({"metrics.threshold_search", "per_label",
                                 "a rare label is seldom more likely than not, and would never be given at 0.5"});
    else if (labels.names.size() == 2 && hints.headline == "f1_macro")
        hints.choices.push_back(
            {"metrics.threshold_search", "f1_macro", "at 0.5 the rare class would often be missed"});
}

}

RecipeHints classificationHints(const Config& config, const Dataset& dataset, const ModelSource& model) {
    const auto& labels = dataset.labels;
    const auto counts = labelCounts(dataset.train, labels.names.size());
    const auto [metric, reason] = headlineFor(labels, counts);
    RecipeHints hints{.headline = metric,
                      .headlineReason = reason,
                      .headIsTrained = classificationHead(labels, model.poolsByMean).isHeadOf(model)};
    if (!dataset.valid.empty() || config.train.folds > 0) chooseDecisionRule(config, labels, hints);

    const auto scarce = std::ranges::count_if(counts, [](std::int64_t rows) { return rows <= mostRowsForNames; });
    if (!hints.headIsTrained && 4 * scarce >= std::ssize(counts))
        hints.choices.push_back({"train.contrastive", "1", "with few rows of a label, comparing rows teaches more"});
    const bool knowsWords = !model.weightFiles.empty();
    if (knowsWords && !dataset.settings.textPair && 4 * scarce >= std::ssize(counts) &&
        2 * labelNameRows(labels).size() > labels.names.size())
        hints.choices.push_back({"train.label_name_rows", "true",
                                 std::format("{} of the {} labels have at most {} rows, and their names are words",
                                             scarce, counts.size(), mostRowsForNames)});
    return hints;
}

}

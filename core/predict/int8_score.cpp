#include "core/predict/int8_score.h"

#include "core/base/evenly_spaced.h"
#include "core/base/numbers.h"
#include "core/predict/held_out.h"
#include "core/predict/model_settings.h"
#include "core/tasks/choice.h"

#include <format>

namespace trainyard {
namespace {

// Empty if they cannot be had.
Examples rowsToScoreInt8(const LoadedModel& model, Strings& warnings) {
    try {
        return isCrossValidated(model, Split::Validation) ? crossValidatedRows(model)
                                                          : heldOutRows(model, Split::Validation);
    } catch (const InputError& error) {
        warnings.push_back(std::format("What int8 costs this model was not measured. {}. To measure it, give export or "
                                       "evaluate a labelled file in --data",
                                       error.problem().cause));
        return {};
    }
}

}

std::string Int8Score::text() const {
    const auto* kind = split == "valid"   ? "validation "
                       : split == "train" ? "training "
                       : split == "test"  ? "test "
                                          : "";
    return std::format("Its {} on {} {}row{} is {} in float32, and {} in int8.", metric, formatCount(rows), kind,
                       rows == 1 ? "" : "s", formatMetric(before), formatMetric(after));
}

Json Int8Score::json() const {
    return {{"metric", metric}, {"before", before}, {"after", after}, {"rows", rows}, {"split", split}};
}

Int8ScoreRequest quickInt8Request(const LoadedModel& model) { return {.mostRows = writesText(model) ? 50U : 1000U}; }

Int8Score compareWithOtherPrecision(const LoadedModel& model, const std::shared_ptr<const Examples>& rows,
                                    const Results& own, const std::string& split, Strings& warnings,
                                    const Watcher& watcher) {
    constexpr double mostUsualLoss = 0.01;
    const bool isInt8 = model.settings().train.precision == "int8";
    const auto other = model.loadInPrecision(isInt8 ? "fp32" : "int8", watcher)->evaluate(rows, watcher)->metrics();
    const auto isKnown = [&](const std::string& name) { return std::isfinite(valueOf(own, name).value_or(NAN)); };
    auto metric = mainMetricOf(model.task(), model.info().matchedMonitor, isKnown);
    if (!isKnown(metric)) metric = mainMetricOf(model.task(), "", isKnown);  // a formula is worked out only in training
    Int8Score score{.metric = metric,
                    .before = valueOf(isInt8 ? other : own, metric).value_or(NAN),
                    .after = valueOf(isInt8 ? own : other, metric).value_or(NAN),
                    .rows = std::ssize(*rows),
                    .split = split};
    const double lost =
        largerIsBetter(metric) ? score.before - score.after : (score.after - score.before) / score.before;
    if (lost > mostUsualLoss)
        warnings.push_back(
            std::format("In int8 this model's {} goes from {} to {}. If that matters, keep it in float32", metric,
                        formatMetric(score.before), formatMetric(score.after)));
    return score;
}

std::optional<Int8Score> scoreInt8(LoadedModel& model, const Int8ScoreRequest& request, Strings& warnings,
                                   const Watcher& watcher) {
    const bool hasFile = !request.data.empty();
    const auto rows = std::make_shared<const Examples>(evenlySpaced(
        hasFile ? model.readAnswered(request.data, warnings) : rowsToScoreInt8(model, warnings), request.mostRows));
    if (rows->empty()) return std::nullopt;
    const auto* split = hasFile ? "data" : isCrossValidated(model, Split::Validation) ? "train" : "valid";
    return compareWithOtherPrecision(model, rows, model.evaluate(rows, watcher)->metrics(), split, warnings, watcher);
}

}

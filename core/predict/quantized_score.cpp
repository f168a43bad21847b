#include "core/predict/quantized_score.h"

#include "core/base/evenly_spaced.h"
#include "core/base/numbers.h"
#include "core/predict/held_out.h"
#include "core/predict/model_settings.h"
#include "core/tasks/choice.h"

#include <format>

namespace trainyard {
namespace {

// Empty if they cannot be had.
Examples rowsOfRunToScore(const LoadedModel& model, Strings& warnings) {
    try {
        return isCrossValidated(model, Split::Validation) ? crossValidatedRows(model)
                                                          : heldOutRows(model, Split::Validation);
    } catch (const InputError& error) {
        warnings.push_back(
            std::format("What quantizing costs this model was not measured. {}. To measure it, give export or "
                        "evaluate a labelled file in --data",
                        error.problem().cause));
        return {};
    }
}

}

std::string QuantizedScore::text() const {
    const auto* kind = split == "valid"   ? "validation "
                       : split == "train" ? "training "
                       : split == "test"  ? "test "
                                          : "";
    return std::format("Its {} on {} {}row{} is {} {}, and {} in {}.", metric, formatCount(rows), kind,
                       rows == 1 ? "" : "s", formatMetric(before),
                       precision == "int8" ? "in float32" : "before quantizing", formatMetric(after), precision);
}

Json QuantizedScore::json() const {
    return {{"metric", metric}, {"before", before}, {"after", after}, {"rows", rows}, {"split", split}};
}

ScoredRows rowsToScore(const LoadedModel& model, const ScoredRowsRequest& request, Strings& warnings) {
    const bool hasFile = !request.data.empty();
    const auto rows = hasFile ? model.readAnswered(request.data, warnings) : rowsOfRunToScore(model, warnings);
    ScoredRows scored{.rows = std::make_shared<const Examples>(evenlySpaced(rows, request.mostRows))};
    if (!scored.rows->empty())
        scored.split = hasFile ? "data" : isCrossValidated(model, Split::Validation) ? "train" : "valid";
    return scored;
}

QuantizedScore compareMetrics(const LoadedModel& model, const ScoredRows& scored, const Results& before,
                              const Results& after, const std::string& precision, Strings& warnings) {
    constexpr double mostUsualLoss = 0.01;
    const auto isKnown = [&](const std::string& name) { return std::isfinite(valueOf(before, name).value_or(NAN)); };
    auto metric = mainMetricOf(model.task(), model.info().matchedMonitor, isKnown);
    if (!isKnown(metric)) metric = mainMetricOf(model.task(), "", isKnown);  // a formula is worked out only in training
    QuantizedScore score{.metric = metric,
                         .before = valueOf(before, metric).value_or(NAN),
                         .after = valueOf(after, metric).value_or(NAN),
                         .rows = std::ssize(*scored.rows),
                         .split = scored.split,
                         .precision = precision};
    const double lost =
        largerIsBetter(metric) ? score.before - score.after : (score.after - score.before) / score.before;
    if (lost > mostUsualLoss)
        warnings.push_back(std::format("In {} this model's {} goes from {} to {}. If that matters, {}", precision,
                                       metric, formatMetric(score.before), formatMetric(score.after),
                                       precision == "int8" ? "keep it in float32" : "export it with more bits"));
    return score;
}

ScoredRowsRequest quickInt8Request(const LoadedModel& model) { return {.mostRows = writesText(model) ? 50U : 1000U}; }

QuantizedScore compareWithOtherPrecision(const LoadedModel& model, const std::shared_ptr<const Examples>& rows,
                                         const Results& own, const std::string& split, Strings& warnings,
                                         const Watcher& watcher) {
    const bool isInt8 = model.settings().train.precision == "int8";
    const auto other = model.loadInPrecision(isInt8 ? "fp32" : "int8", watcher)->evaluate(rows, watcher)->metrics();
    return compareMetrics(model, {rows, split}, isInt8 ? other : own, isInt8 ? own : other, "int8", warnings);
}

std::optional<QuantizedScore> scoreInt8(LoadedModel& model, const ScoredRowsRequest& request, Strings& warnings,
                                        const Watcher& watcher) {
    const auto [rows, split] = rowsToScore(model, request, warnings);
    if (rows->empty()) return std::nullopt;
    return compareWithOtherPrecision(model, rows, model.evaluate(rows, watcher)->metrics(), split, warnings, watcher);
}

}

#include "core/tasks/regression/head.h"

#include "core/tasks/regression/metrics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace trainyard {
namespace {

constexpr const char* scaleKey = "trainyard_target_scale";
constexpr double mostScaleBits = 60;

void scaleOutputLayer(NamedTensors& weights, double factor) {
    if (factor == 1) return;
    for (auto& [name, tensor] : weights) {
        if (!name.starts_with("head.output.")) continue;
        auto values = toFloats(tensor);
        for (auto& value : values) value *= static_cast<float>(factor);
        tensor = makeTensor(tensor.shape, std::move(values));
    }
}

}

bool hasRegressionHead(const Json& config) {
    return headLabelsIn(config, "ForSequenceClassification").size() == 1 &&
           config.value("problem_type", Json()) != "multi_label_classification";
}

double targetScaleFor(std::span<const double> values) {
    constexpr double leastUsual = 1.0 / 32;
    constexpr double mostUsual = 4;
    if (values.empty()) return 1;
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    const double deviation = std::sqrt(meanSquaredError(std::vector(values.size(), mean), values));
    if (deviation == 0 || (deviation >= leastUsual && deviation <= mostUsual)) return 1;
    return std::exp2(std::clamp(std::round(std::log2(deviation)), -mostScaleBits, mostScaleBits));
}

double storedTargetScale(const Json& config) {
    const double bits = std::log2(numberOrNan(config.value(scaleKey, Json())));
    return bits == std::round(bits) && std::fabs(bits) <= mostScaleBits ? std::exp2(bits) : 1;
}

// A model that gives a number already keeps its name for it, and so its head.
RegressionHead::RegressionHead(const ModelSource& model, double scale, bool poolsByMean)
    : LabelHead({.labels = hasRegressionHead(model.config) ? headLabels(model) : Strings{"score"},
                 .problemType = "regression",
                 .layers = sequenceHeadLayers(poolsByMean)}),
      m_scale(scale) {}

std::vector<double> RegressionHead::valuesOf(const std::vector<float>& logits) const {
    std::vector<double> values(logits.begin(), logits.end());
    for (auto& value : values) value *= m_scale;
    return values;
}

Results RegressionHead::score(std::span<const double> predicted, std::span<const double> truth) const {
    Results results{{"loss", meanSquaredError(predicted, truth) / (m_scale * m_scale)}};
    mergeResults(results, regressionMetrics(predicted, truth));
    return results;
}

void RegressionHead::describe(Json& config, const ModelSource& model, const NamedTensors& weights) const {
    LabelHead::describe(config, model, weights);
    config.erase(scaleKey);
    if (m_scale != 1) config[scaleKey] = m_scale;
}

void RegressionHead::toStoredUnits(NamedTensors& weights) const { scaleOutputLayer(weights, m_scale); }

void RegressionHead::toTrainedUnits(NamedTensors& weights) const { scaleOutputLayer(weights, 1 / m_scale); }

}

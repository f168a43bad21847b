#pragma once

#include "core/metrics/results.h"
#include "core/models/label_head.h"

#include <span>

namespace trainyard {

// Whether a config.json is of a model that gives one number for a text.
bool hasRegressionHead(const Json& config);

// The unit in which to learn these numbers. It is 1 unless their spread is far from 1, as that of prices is: from
// small starting weights, the usual learning rates would never reach them. It is a power of two, so that dividing
// by it loses nothing.
double targetScaleFor(std::span<const double> values);
// The one that a saved model was trained with.
double storedTargetScale(const Json& config);

// One output. The learner works in units of `scale`, and saved weights give the user's own units.
class RegressionHead final : public LabelHead {
public:
    RegressionHead(const ModelSource& model, double scale, bool poolsByMean);

    double scale() const { return m_scale; }
    // The learner's outputs in the user's units.
    std::vector<double> valuesOf(const std::vector<float>& logits) const;
    // The loss, which is in the learner's units, then the metrics in the user's.
    Results score(std::span<const double> predicted, std::span<const double> truth) const;

    void describe(Json& config, const ModelSource& model, const NamedTensors& weights) const override;
    void toStoredUnits(NamedTensors& weights) const override;
    void toTrainedUnits(NamedTensors& weights) const override;

private:
    double m_scale;
};

}

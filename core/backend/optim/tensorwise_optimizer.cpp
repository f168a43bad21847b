#include "core/backend/optim/optimizer.h"

#include <ATen/ScalarOps.h>
#include <ATen/ops/stack.h>

#include <cmath>

namespace trainyard::backend {
namespace {

class TensorwiseOptimizer final : public Optimizer {
public:
    TensorwiseOptimizer(const OptimizerSpec& spec, ParameterStore& store, const Kernels& kernels)
        : Optimizer(spec, store), m_kernels(kernels) {
        for (auto& [parameter, moments] : slots())
            for (int i = 0; i < momentCount(); ++i) moments.push_back(parameter->zeros());
    }

    void anchor(double strength) override {
        m_pull = strength;
        m_anchors.clear();
        for (const auto& slot : slots()) {
            m_anchors.push_back(slot.parameter->weight.value.clone());
            slot.parameter->useAllRows();
        }
    }

    at::Tensor step(double learningRate, std::int64_t updateNumber) override {
        for (std::size_t i = 0; i < m_anchors.size(); ++i) {
            const auto& [value, gradient] = slots()[i].parameter->weight;
            gradient.add_(value.sub(m_anchors[i]), m_pull);
        }
        std::vector<at::Tensor> parts;
        parts.reserve(slots().size());
        for (const auto& slot : slots())
            parts.push_back(m_kernels.squaredNorm(slot.parameter->weight.gradient, slot.parameter->usedRows));
        const auto squares = at::stack(parts).cpu();
        const double norm = std::sqrt(squares.sum().item<double>());

        for (std::size_t i = 0; i < slots().size() && std::isfinite(norm); ++i) {
            const auto& slot = slots()[i];
            const bool clipsEachTensor = spec().kind == OptimizerKind::BertAdam;
            const double scale = clippingScale(clipsEachTensor ? std::sqrt(squares.const_data_ptr<double>()[i]) : norm);
            const double rate = learningRate * (slot.parameter->inHead ? spec().headRateFactor : 1);
            if (spec().kind == OptimizerKind::Sgd)
                sgd(slot, scale, rate);
            else
                adam(slot, scale, rate, updateNumber);
        }
        return c10::scalar_to_tensor(norm);
    }

private:
    double clippingScale(double norm) const {
        const double limit = spec().maxGradientNorm;
        return limit > 0 ? std::min(1.0, limit / (norm + clippingEpsilon)) : 1;
    }

    void adam(const Slot& slot, double gradientScale, double learningRate, std::int64_t updateNumber) const {
        const auto& settings = spec();
        const auto biasCorrection = [&](double beta) {
            return settings.kind == OptimizerKind::AdamW ? 1 - std::pow(beta, static_cast<double>(updateNumber)) : 1;
        };
        const double decay = slot.parameter->decays() ? settings.weightDecay : 0;
        const AdamStep step{.gradientScale = static_cast<float>(gradientScale),
                            .beta1 = static_cast<float>(settings.beta1),
                            .beta2 = static_cast<float>(settings.beta2),
                            .oneMinusBeta1 = static_cast<float>(1 - settings.beta1),
                            .oneMinusBeta2 = static_cast<float>(1 - settings.beta2),
                            .epsilon = static_cast<float>(settings.epsilon),
                            .stepSize = static_cast<float>(learningRate / biasCorrection(settings.beta1)),
                            .deviationScale = static_cast<float>(1 / std::sqrt(biasCorrection(settings.beta2))),
                            .decayFactor = static_cast<float>(1 - learningRate * decay)};
        m_kernels.adam(step, slot.parameter->weight, slot.moments[0], slot.moments[1], slot.parameter->usedRows);
    }

    void sgd(const Slot& slot, double gradientScale, double learningRate) const {
        const auto& [value, gradient] = slot.parameter->weight;
        gradient.mul_(gradientScale);
        if (slot.parameter->decays()) gradient.add_(value, spec().weightDecay);
        value.add_(slot.moments.empty() ? gradient : slot.moments[0].mul_(spec().momentum).add_(gradient),
                   -learningRate);
        gradient.zero_();
    }

    const Kernels& m_kernels;
    std::vector<at::Tensor> m_anchors;  // one for each slot, or none
    double m_pull = 0;
};

}

std::unique_ptr<Optimizer> makeTensorwiseOptimizer(const OptimizerSpec& spec, ParameterStore& store,
                                                   const Kernels& kernels) {
    return std::make_unique<TensorwiseOptimizer>(spec, store, kernels);
}

}

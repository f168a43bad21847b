#include "core/backend/optim/optimizer.h"

#include <ATen/ops/_foreach_div.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>

namespace trainyard::backend {
namespace {

// A stretch of the flat buffers with one learning rate and one weight decay, which is one call of the fused kernel.
struct Stretch {
    RowRange range;
    double rateFactor = 1;
    double weightDecay = 0;
};

std::vector<Stretch> stretchesOf(const FlatParameters& flat, const OptimizerSpec& spec) {
    using enum ParameterGroup;
    std::vector<Stretch> stretches;
    for (const auto group : parameterGroups) {
        const Stretch own{.range = flat.rangeOf(group),
                          .rateFactor = group == HeadMatrices || group == HeadVectors ? spec.headRateFactor : 1,
                          .weightDecay = group == Vectors || group == HeadVectors ? 0 : spec.weightDecay};
        if (own.range.count == 0) continue;
        if (!stretches.empty() && stretches.back().rateFactor == own.rateFactor &&
            stretches.back().weightDecay == own.weightDecay)
            stretches.back().range.count += own.range.count;
        else
            stretches.push_back(own);
    }
    return stretches;
}

class FusedOptimizer final : public Optimizer {
public:
    FusedOptimizer(const OptimizerSpec& spec, ParameterStore& store)
        : Optimizer(spec, store), m_all(store.flat()->all()), m_stretches(stretchesOf(*store.flat(), spec)) {
        for (int i = 0; i < momentCount(); ++i) {
            m_moments.push_back(at::zeros_like(m_all.value));
            for (auto& [parameter, moments] : slots())
                moments.push_back(samePlaceIn(m_moments.back(), parameter->weight.value));
        }
    }

    void anchor(double strength) override {
        m_pull = strength;
        m_anchor = m_all.value.clone();
        for (const auto& slot : slots()) slot.parameter->useAllRows();
    }

    at::Tensor step(double learningRate, std::int64_t updateNumber) override {
        if (m_anchor.defined()) m_all.gradient.add_(m_all.value.sub(m_anchor), m_pull);
        auto norm = at::linalg_vector_norm(m_all.gradient);
        const auto skips = norm.isfinite().logical_not().to(at::kFloat);
        const auto divisor = clip(norm);
        // After so many steps the kernel's bias correction is 1, and BertAdam has none.
        constexpr double countless = 1e30;
        const auto steps =
            norm.new_full({}, spec().kind == OptimizerKind::BertAdam ? countless : static_cast<double>(updateNumber));
        for (const auto& stretch : m_stretches) {
            const auto part = [&](const at::Tensor& buffer) {
                return std::vector{buffer.narrow(0, stretch.range.first, stretch.range.count)};
            };
            const double rate = learningRate * stretch.rateFactor;
            if (spec().kind == OptimizerKind::Sgd)
                at::_fused_sgd_(part(m_all.value), part(m_all.gradient),
                                m_moments.empty() ? std::vector<at::Tensor>() : part(m_moments[0]), stretch.weightDecay,
                                spec().momentum, rate, /*dampening=*/0, /*nesterov=*/false, /*maximize=*/false,
                                /*is_first_step=*/false, divisor, skips);
            else
                at::_fused_adamw_(part(m_all.value), part(m_all.gradient), part(m_moments[0]), part(m_moments[1]), {},
                                  {steps}, rate, spec().beta1, spec().beta2, stretch.weightDecay, spec().epsilon,
                                  /*amsgrad=*/false, /*maximize=*/false, divisor, skips);
        }
        // Clears the gradient, unless it is not finite. Then it stays, so that an update that is already queued behind
        // this one changes nothing either.
        m_all.gradient.mul_(skips);
        return norm;
    }

private:
    // Returns what the kernel still has to divide the gradient by.
    std::optional<at::Tensor> clip(const at::Tensor& norm) {
        if (spec().maxGradientNorm <= 0) return std::nullopt;
        const auto divisorFor = [&](const at::Tensor& norms) {
            return norms.add(clippingEpsilon).div_(spec().maxGradientNorm).clamp_min_(1);
        };
        if (spec().kind != OptimizerKind::BertAdam) return divisorFor(norm);
        std::vector<at::Tensor> gradients;
        for (const auto& slot : slots()) gradients.push_back(slot.parameter->weight.gradient);
        at::_foreach_div_(gradients, divisorFor(at::stack(at::_foreach_norm(gradients))).unbind());
        return std::nullopt;
    }

    Weight m_all;
    std::vector<Stretch> m_stretches;
    std::vector<at::Tensor> m_moments;
    at::Tensor m_anchor;
    double m_pull = 0;
};

}

std::unique_ptr<Optimizer> makeFusedOptimizer(const OptimizerSpec& spec, ParameterStore& store) {
    return std::make_unique<FusedOptimizer>(spec, store);
}

}

#include "core/backend/optim/optimizer.h"

#include <ATen/ops/stack.h>

#include <cmath>

namespace trainyard::backend {
namespace {

std::string momentName(const Parameter& parameter, std::size_t moment) {
    return parameter.name + (moment == 0 ? ".mean" : ".variance");
}

double clippingScale(double norm, double limit) { return limit > 0 ? std::min(1.0, limit / (norm + 1e-6)) : 1; }

}

Optimizer::Optimizer(const OptimizerSpec& spec, ParameterStore& store, const Kernels& kernels,
                     const std::string& headName)
    : m_spec(spec), m_kernels(kernels) {
    const int sgdMoments = spec.momentum > 0 ? 1 : 0;
    const int moments = spec.kind == OptimizerKind::Sgd ? sgdMoments : 2;
    for (auto& parameter : store.all()) {
        if (!parameter.weight.trainable()) continue;
        auto& slot = m_slots.emplace_back(Slot{.parameter = &parameter});
        if (parameter.name.starts_with(headName + ".")) slot.rateFactor = spec.headRateFactor;
        for (int i = 0; i < moments; ++i) slot.moments.push_back(parameter.zeros());
    }
}

void Optimizer::anchor(double strength) {
    m_pull = strength;
    for (auto& slot : m_slots) {
        slot.anchor = slot.parameter->weight.value.clone();
        slot.parameter->useAllRows();
    }
}

double Optimizer::step(double learningRate, std::int64_t updateNumber) {
    for (const auto& slot : m_slots)
        if (const auto& [value, gradient] = slot.parameter->weight; slot.anchor.defined())
            gradient.add_(value.sub(slot.anchor), m_pull);

    std::vector<at::Tensor> parts;
    parts.reserve(m_slots.size());
    for (const auto& slot : m_slots)
        parts.push_back(m_kernels.squaredNorm(slot.parameter->weight.gradient, slot.parameter->usedRows));
    const auto squares = at::stack(parts).cpu();
    const double norm = std::sqrt(squares.sum().item<double>());
    if (!std::isfinite(norm)) return norm;

    for (std::size_t i = 0; i < m_slots.size(); ++i) {
        const bool clipsEachTensor = m_spec.kind == OptimizerKind::BertAdam;
        const double scale = clippingScale(clipsEachTensor ? std::sqrt(squares.const_data_ptr<double>()[i]) : norm,
                                           m_spec.maxGradientNorm);
        const double rate = learningRate * m_slots[i].rateFactor;
        if (m_spec.kind == OptimizerKind::Sgd)
            sgd(m_slots[i], scale, rate);
        else
            adam(m_slots[i], scale, rate, updateNumber);
    }
    return norm;
}

void Optimizer::adam(const Slot& slot, double gradientScale, double learningRate, std::int64_t updateNumber) const {
    const auto biasCorrection = [&](double beta) {
        return m_spec.kind == OptimizerKind::AdamW ? 1 - std::pow(beta, static_cast<double>(updateNumber)) : 1;
    };
    const double decay = slot.parameter->decays() ? m_spec.weightDecay : 0;
    const AdamStep step{.gradientScale = static_cast<float>(gradientScale),
                        .beta1 = static_cast<float>(m_spec.beta1),
                        .beta2 = static_cast<float>(m_spec.beta2),
                        .oneMinusBeta1 = static_cast<float>(1 - m_spec.beta1),
                        .oneMinusBeta2 = static_cast<float>(1 - m_spec.beta2),
                        .epsilon = static_cast<float>(m_spec.epsilon),
                        .stepSize = static_cast<float>(learningRate / biasCorrection(m_spec.beta1)),
                        .deviationScale = static_cast<float>(1 / std::sqrt(biasCorrection(m_spec.beta2))),
                        .decayFactor = static_cast<float>(1 - learningRate * decay)};
    m_kernels.adam(step, slot.parameter->weight, slot.moments[0], slot.moments[1], slot.parameter->usedRows);
}

void Optimizer::sgd(const Slot& slot, double gradientScale, double learningRate) const {
    const auto& [value, gradient] = slot.parameter->weight;
    gradient.mul_(gradientScale);
    if (slot.parameter->decays()) gradient.add_(value, m_spec.weightDecay);
    value.add_(slot.moments.empty() ? gradient : slot.moments[0].mul_(m_spec.momentum).add_(gradient), -learningRate);
    gradient.zero_();
}

NamedTensors Optimizer::state() const {
    NamedTensors state;
    for (const auto& slot : m_slots)
        for (std::size_t i = 0; i < slot.moments.size(); ++i)
            state[momentName(*slot.parameter, i)] = exportTensor(slot.moments[i]);
    return state;
}

void Optimizer::setState(const NamedTensors& state) {
    for (const auto& slot : m_slots) {
        for (std::size_t i = 0; i < slot.moments.size(); ++i) {
            const auto name = momentName(*slot.parameter, i);
            if (!state.contains(name)) throw std::invalid_argument("The optimizer's state lacks " + name);
            slot.parameter->restore(slot.moments[i], state.at(name));
        }
    }
}

}

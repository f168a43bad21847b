#pragma once

#include "core/backend/nn/parameters.h"

namespace trainyard::backend {

class Optimizer {
public:
    // The names of the head's tensors start with `headName` and a dot.
    Optimizer(const OptimizerSpec& spec, ParameterStore& store, const Kernels& kernels, const std::string& headName);

    // See Learner::update.
    double step(double learningRate, std::int64_t updateNumber);
    // See Learner::anchorWeights.
    void anchor(double strength);
    NamedTensors state() const;
    void setState(const NamedTensors& state);

private:
    struct Slot {
        Parameter* parameter = nullptr;
        double rateFactor = 1;
        std::vector<at::Tensor> moments;
        at::Tensor anchor;
    };

    void adam(const Slot& slot, double gradientScale, double learningRate, std::int64_t updateNumber) const;
    void sgd(const Slot& slot, double gradientScale, double learningRate) const;

    OptimizerSpec m_spec;
    const Kernels& m_kernels;
    std::vector<Slot> m_slots;
    double m_pull = 0;
};

}

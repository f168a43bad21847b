#pragma once

#include "core/backend/nn/parameters.h"

namespace trainyard::backend {

// Updates the trainable parameters, and keeps their moments: Adam's mean and variance, or SGD's momentum.
class Optimizer {
public:
    virtual ~Optimizer() = default;

    // See Learner::update. The norm is a scalar on the device.
    virtual at::Tensor step(double learningRate, std::int64_t updateNumber) = 0;
    // See Learner::anchorWeights.
    virtual void anchor(double strength) = 0;
    NamedTensors state() const;
    void setState(const NamedTensors& state);

protected:
    struct Slot {
        Parameter* parameter = nullptr;
        std::vector<at::Tensor> moments;
    };

    // Added to a norm before a limit is divided by it, as in PyTorch.
    static constexpr double clippingEpsilon = 1e-6;

    // A subclass fills in the slots' moments.
    Optimizer(const OptimizerSpec& spec, ParameterStore& store);

    const OptimizerSpec& spec() const { return m_spec; }
    std::vector<Slot>& slots() { return m_slots; }
    int momentCount() const;

private:
    OptimizerSpec m_spec;
    std::vector<Slot> m_slots;
};

// Takes one tensor after the other, and so can skip the rows of the token table that have never had a gradient.
std::unique_ptr<Optimizer> makeTensorwiseOptimizer(const OptimizerSpec& spec, ParameterStore& store,
                                                   const Kernels& kernels);
// For a store with flat parameters. It never waits for the device, which works out the clipping by itself.
std::unique_ptr<Optimizer> makeFusedOptimizer(const OptimizerSpec& spec, ParameterStore& store);

}

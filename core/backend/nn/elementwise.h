#pragma once

#include "core/backend/nn/module.h"

namespace trainyard::backend {

class DropoutLayer final : public Module {
public:
    DropoutLayer(double rate, RowKind rows) : m_rate(rate), m_rows(rows) {}

    at::Tensor forward(Pass& pass, at::Tensor input) override;
    void backward(const Pass& pass, at::Tensor gradient, GradientSum& input) override;

    // Takes the pass's next dropout site, for a kernel that applies the mask itself.
    Dropout nextMask(Pass& pass, const at::Tensor& input);
    // Applies the latest mask. Without dropout it returns the tensor itself.
    at::Tensor masked(const Pass& pass, const at::Tensor& tensor) const { return pass.kernels.dropout(tensor, m_mask); }

private:
    double m_rate;
    RowKind m_rows;
    Dropout m_mask;
};

// Works in place.
class ActivationLayer final : public Module {
public:
    explicit ActivationLayer(Activation activation) : m_activation(activation) {}

    at::Tensor forward(Pass& pass, at::Tensor input) override;
    void backward(const Pass& pass, at::Tensor gradient, GradientSum& input) override;

private:
    Activation m_activation;
    at::Tensor m_kept;
};

// The activation of the input's left half, times its right half. Its backward pass overwrites the input.
class GatedActivation final : public Module {
public:
    explicit GatedActivation(Activation activation) : m_activation(activation) {}

    at::Tensor forward(Pass& pass, at::Tensor input) override;
    void backward(const Pass& pass, at::Tensor gradient, GradientSum& input) override;

private:
    Activation m_activation;
    at::Tensor m_input;
};

}

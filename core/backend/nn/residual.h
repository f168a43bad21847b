#pragma once

#include "core/backend/nn/linear.h"
#include "core/backend/nn/norm.h"

#include <optional>
#include <string>

namespace trainyard::backend {

// The end of a sublayer: its output projection, dropout and the residual sum, and in a post-norm block the norm.
class ResidualOutput {
public:
    struct Names {
        std::string projection;
        std::string norm;  // empty for none
    };

    ResidualOutput(const Builder& builder, const EncoderSpec& spec, const Names& names, std::int64_t inputs,
                   double dropout);

    at::Tensor forward(Pass& pass, at::Tensor hidden, const at::Tensor& residual);
    void backward(const Pass& pass, at::Tensor gradient, GradientSum& hidden, GradientSum& residual);

private:
    Linear m_projection;
    DropoutLayer m_dropout;
    std::optional<Norm> m_norm;
};

}

#pragma once

#include "core/backend/nn/elementwise.h"

#include <string>
#include <vector>

namespace trainyard::backend {

// One or more projections of the same input, computed as one product, with their outputs side by side.
// Those that the builder's LoRA targets get an adapter.
class Linear final : public Module {
public:
    // Each part's `rows` is its number of outputs.
    Linear(const Builder& builder, std::int64_t inputs, const std::vector<StackedPart>& parts);
    Linear(const Builder& builder, const std::string& name, std::int64_t inputs, std::int64_t outputs)
        : Linear(builder, inputs, {{name, outputs}}) {}

    at::Tensor forward(Pass& pass, at::Tensor input) override;
    // Only reads `gradient`.
    void backward(const Pass& pass, at::Tensor gradient, GradientSum& input) override;
    bool learns() const override { return m_weight.trainable() || !m_adapters.empty(); }

private:
    struct Adapter {
        std::int64_t firstColumn = 0;
        Weight down;
        Weight up;
        DropoutLayer dropout;
        at::Tensor reduced;

        at::Tensor columnsOf(const at::Tensor& outputs) const {
            return outputs.narrow(1, firstColumn, up.value.size(0));
        }
    };

    std::string m_name;
    Weight m_weight;
    Weight m_bias;
    std::vector<Adapter> m_adapters;
    double m_adapterScale = 0;
    at::Tensor m_input;
};

}

#pragma once

#include "core/backend/kernels/cpu/int8_matrix.h"
#include "core/backend/nn/elementwise.h"

#include <string>
#include <vector>

namespace trainyard::backend {

// One or more projections of the same input, computed as one product, with their outputs side by side.
// Those that the builder's LoRA targets get an adapter. It does not keep its input, which a decoder makes again
// instead.
class Projection {
public:
    // Each part's `rows` is its number of outputs.
    Projection(const Builder& builder, std::int64_t inputs, const std::vector<StackedPart>& parts);

    at::Tensor forward(Pass& pass, const at::Tensor& input);
    // Only as much of `forward` as the backward pass needs.
    void prepareBackward(Pass& pass, const at::Tensor& input) { m_reduced = reduce(pass, input); }
    // `input` is forward's, and is needed only if it learns. Only reads `gradient`.
    void backward(const Pass& pass, const at::Tensor& gradient, const at::Tensor& input, GradientSum& ofInput);
    bool learns() const { return m_stacked.trainable() || m_down.trainable(); }

private:
    struct Adapter {
        std::int64_t firstRank = 0;  // its place among the stacked down matrices
        Weight up;
        DropoutLayer dropout;
    };
    struct Part {
        std::int64_t firstColumn = 0;
        at::Tensor matrix;
        std::optional<Adapter> adapter;

        at::Tensor columnsOf(const at::Tensor& outputs) const { return outputs.narrow(1, firstColumn, matrix.size(0)); }
    };

    void addAdapters(const Builder& builder, const std::vector<StackedPart>& parts);
    at::Tensor ranksOf(const Adapter& adapter, const at::Tensor& stacked, std::int64_t dimension) const {
        return stacked.narrow(dimension, adapter.firstRank, m_rank);
    }
    // The input times each adapter's down matrix, scaled. Undefined without adapters.
    at::Tensor reduce(Pass& pass, const at::Tensor& input);
    // Returns the gradient of what `reduce` gave.
    at::Tensor learnUpMatrices(const Pass& pass, const at::Tensor& gradient);
    void record(const Pass& pass, const at::Tensor& input) const;

    std::string m_name;
    std::int64_t m_inputs;
    std::int64_t m_outputs = 0;
    std::vector<Part> m_parts;
    Weight m_stacked;  // all parts' matrices, unless they are frozen ones that lie apart
    Weight m_bias;
    std::optional<Int8Matrix> m_rounded;  // takes the place of those two in int8
    Weight m_down;
    std::int64_t m_rank = 0;
    double m_adapterScale = 0;
    bool m_dropsInputs = false;
    at::Tensor m_reduced;
};

}

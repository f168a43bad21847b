#pragma once

#include "core/backend/kernels/attention_layout.h"
#include "core/backend/kernels/cpu/row_loops.h"
#include "core/backend/kernels/dropout.h"
#include "core/tensor/specs.h"

#include <ATen/core/Tensor.h>

#include <memory>
#include <span>

namespace trainyard::backend {

// A parameter's value and, unless it is frozen, its gradient.
struct Weight {
    at::Tensor value;
    at::Tensor gradient;

    bool trainable() const { return gradient.defined(); }
};

struct Normalized {
    at::Tensor output;
    at::Tensor normalized;
    at::Tensor inverseDeviation;
};

struct Activated {
    at::Tensor output;
    at::Tensor slope;
};

// Each may be a range of columns of a wider matrix.
struct Projections {
    at::Tensor query;
    at::Tensor key;
    at::Tensor value;
};

struct Attended {
    at::Tensor context;
    at::Tensor probabilities;  // in a layout that only the same kernels read
};

// For an embedding table, the rows that have ever had a gradient: the others' moments are exactly zero.
// Empty means all rows.
using UsedRows = std::span<const std::uint8_t>;

// What becomes of left × right: it is scaled, and added to the bias, to the target, or to nothing.
struct Product {
    at::Tensor bias;
    bool accumulates = false;
    double scale = 1;
};

// The model's arithmetic, in plain ATen operations that run on any device.
// A tensor passed by non-const reference may be overwritten.
class Kernels {
public:
    virtual ~Kernels() = default;

    virtual void multiply(const at::Tensor& target, const at::Tensor& left, const at::Tensor& right,
                          const Product& product, bool bfloat16) const;
    virtual void addColumnSums(const at::Tensor& target, const at::Tensor& matrix) const;
    virtual at::Tensor dropout(const at::Tensor& input, Dropout dropout) const;
    // LayerNorm of dropout(input) + residual. The residual may be undefined.
    virtual Normalized addNorm(at::Tensor& input, Dropout dropout, const at::Tensor& residual, const Weight& gain,
                               const Weight& shift, double epsilon) const;
    // Returns the gradient of the sum that was normalized.
    virtual at::Tensor normBackward(at::Tensor& gradient, const Normalized& saved, const Weight& gain,
                                    const Weight& shift) const;
    virtual Activated activate(at::Tensor& input, Activation activation, bool withSlope) const;
    virtual Attended attend(const Projections& inputs, const AttentionLayout& layout, Dropout dropout) const;
    virtual void attendBackward(const at::Tensor& gradient, const Projections& inputs, const at::Tensor& probabilities,
                                const AttentionLayout& layout, Dropout dropout, const Projections& gradients) const;
    // A row of `cache` is a key, then its value.
    virtual at::Tensor attendCached(const at::Tensor& query, const at::Tensor& cache, RowLists seen,
                                    std::int64_t heads) const;
    // Returns each row's loss. If a gradient is wanted, it takes the place of the logits.
    virtual at::Tensor crossEntropy(at::Tensor& logits, const at::Tensor& answers, const TokenLoss& loss) const;
    // A double-precision scalar on the tensor's device.
    virtual at::Tensor squaredNorm(const at::Tensor& tensor, UsedRows used) const;
    // Also clears the gradient.
    virtual void adam(const AdamStep& step, const Weight& weight, const at::Tensor& mean, const at::Tensor& variance,
                      UsedRows used) const;
};

// The same operations as fused loops, for float32 on the CPU.
std::unique_ptr<Kernels> makeCpuKernels();

}

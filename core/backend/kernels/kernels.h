#pragma once

#include "core/backend/kernels/causal_layout.h"
#include "core/backend/kernels/dropout.h"
#include "core/backend/kernels/scalars.h"
#include "core/tensor/specs.h"

#include <ATen/core/Tensor.h>

#include <array>
#include <memory>
#include <span>

namespace trainyard::backend {

// A parameter's value and, unless it is frozen, its gradient.
struct Weight {
    at::Tensor value;
    at::Tensor gradient;

    bool trainable() const { return gradient.defined(); }
};

struct NormWeights {
    NormKind kind = NormKind::LayerNorm;
    double epsilon = 0;
    Weight gain;
    Weight shift;  // may be undefined
};

// All but the output is for the same kernels' backward pass. They fill in either `normalized`, or the last two.
struct Normalized {
    at::Tensor output;
    at::Tensor normalized;
    at::Tensor inverseDeviation;
    at::Tensor input;
    at::Tensor mean;
};

struct Activated {
    at::Tensor output;
    at::Tensor kept;  // for the same kernels' backward pass: the derivative at each input, or the input itself
};

// Each may be a range of columns of a wider matrix.
struct Projections {
    at::Tensor query;
    at::Tensor key;
    at::Tensor value;
};

struct Attended {
    at::Tensor context;
    // What the same kernels need to make the probabilities again.
    at::Tensor normalizers;
    std::array<at::Tensor, 2> generatorState;
};

// What each head adds to a score, by how far the key lies after the query: [2 × reach + 1, heads], from -reach on.
// Keys further away count as that far. Undefined for none.
struct DistanceBias {
    at::Tensor value;
    at::Tensor gradient;  // the backward pass adds to it, if it is defined

    std::int64_t reach() const { return value.size(0) / 2; }
};

// Packed tokens that continue a sequence whose keys and values are stored.
struct History {
    RowRange rows;
    at::Tensor stored;  // [layers, room for tokens, a key and then its value]
    std::int64_t before = 0;
};

// For an embedding table, the rows that have ever had a gradient: the others' moments are exactly zero.
// Empty means all rows.
using UsedRows = std::span<const std::uint8_t>;

// target = scale × left × right, plus the bias if there is one, or plus the target's old value if `accumulates`.
struct Product {
    at::Tensor bias;
    bool accumulates = false;
    double scale = 1;
};

// left × matrix, or left × the matrix's transpose. The matrix may be a frozen one (frozen_matrix.h).
struct ProductTerm {
    at::Tensor left;
    at::Tensor matrix;
    bool transposed = false;
};
using ProductSum = std::vector<ProductTerm>;

struct Arithmetic {
    bool bfloat16 = false;
    bool decodingStep = false;  // there are only a few rows, and every term is transposed
};

// The model's arithmetic, in plain ATen operations that run on any device. A subclass may fuse any of them.
// A tensor passed by non-const reference may be overwritten.
class Kernels {
public:
    virtual ~Kernels() = default;

    // The type of what passes between the blocks.
    virtual at::ScalarType activationType(bool /*bfloat16*/) const { return at::kFloat; }
    // Whether Dropout::factor decides what is dropped. Otherwise a tensor's shape plays a part too.
    virtual bool dropsByIndex() const { return true; }

    virtual void multiply(const at::Tensor& target, const at::Tensor& left, const at::Tensor& right,
                          const Product& product, bool bfloat16) const;
    // The sums fill the target's columns side by side. If there are several, every term is transposed.
    virtual void sumProducts(const at::Tensor& target, std::span<const ProductSum> sums, const Product& product,
                             Arithmetic arithmetic) const;
    virtual void addColumnSums(const at::Tensor& target, const at::Tensor& matrix) const;
    // Adds each row of `rows` to the row of `target` that `index` names, in the same order in every run.
    virtual void addRows(const at::Tensor& target, const at::Tensor& index, const at::Tensor& rows) const;
    // The rows of `table` that `index` names, added in place to `sum` if that is defined. The table may be a frozen
    // one.
    virtual at::Tensor lookUp(const at::Tensor& table, const at::Tensor& index, std::int64_t width,
                              const at::Tensor& sum) const;
    // Returns the input itself if the dropout is not active.
    virtual at::Tensor dropout(const at::Tensor& input, Dropout dropout) const;
    // Turns `input` into dropout(input) + residual.
    virtual void addResidual(at::Tensor& input, Dropout dropout, const at::Tensor& residual) const;
    // The norm of dropout(input) + residual. The residual may be undefined.
    virtual Normalized addNorm(at::Tensor& input, Dropout dropout, const at::Tensor& residual,
                               const NormWeights& norm) const;
    // Returns the gradient of the sum that was normalized.
    virtual at::Tensor normBackward(at::Tensor& gradient, const Normalized& saved, const NormWeights& norm) const;
    // The norm of each stretch of a row that is as wide as the gain, with nothing kept. `target` may be `input`.
    // Kernels whose addNorm overwrites a lone input have to override this and the next.
    virtual void normalize(const at::Tensor& target, const at::Tensor& input, const NormWeights& norm) const;
    // Writes or adds the input's gradient to `target`, which may be `gradient`.
    virtual void normalizeBackward(const at::Tensor& target, const at::Tensor& gradient, const at::Tensor& input,
                                   const NormWeights& norm, bool accumulates) const;
    // An activation with nothing kept. A gated one multiplies that of the input's left half by its right half.
    virtual at::Tensor activateMlp(const at::Tensor& input, Activation activation, MlpKind kind) const;
    // Turns `input` into its gradient.
    virtual void activateMlpBackward(const at::Tensor& input, const at::Tensor& gradient, Activation activation,
                                     MlpKind kind) const;
    virtual Activated activate(at::Tensor& input, Activation activation, bool forBackward) const;
    // Turns `gradient` into that of the activation's input.
    virtual void activateBackward(at::Tensor& gradient, const at::Tensor& kept, Activation activation) const;
    // In place, turns elements i and i + width / 2 of each head by an angle, given as [rows, width / 2].
    virtual void rotate(const at::Tensor& rows, const at::Tensor& cosines, const at::Tensor& sines) const;
    // Both work in tiles, and hold nothing that grows with the square of a sequence's length.
    virtual Attended attend(const Projections& inputs, const AttentionLayout& layout, Dropout dropout,
                            const DistanceBias& bias) const;
    virtual void attendBackward(const at::Tensor& gradient, const Projections& inputs, const Attended& attended,
                                const AttentionLayout& layout, Dropout dropout, const DistanceBias& bias,
                                const Projections& gradients) const;
    // A row of `cache` is a key, then its value. The caller leaves rows outside a sliding window out of `seen`.
    // `biases`, if defined, has for each of seen.rows what each head adds to its score.
    virtual at::Tensor attendCached(const at::Tensor& query, const at::Tensor& cache, RowLists seen,
                                    const AttentionShape& shape, const at::Tensor& biases) const;
    virtual Attended attendCausally(const Projections& inputs, const CausalLayout& layout, Dropout dropout,
                                    bool bfloat16) const;
    virtual void attendCausallyBackward(const at::Tensor& gradient, const Projections& inputs, const Attended& attended,
                                        const CausalLayout& layout, Dropout dropout, bool bfloat16,
                                        const Projections& gradients) const;
    // Stores the tokens' keys and values in their histories, and attends causally to those.
    virtual at::Tensor attendWithHistory(const Projections& inputs, std::span<const History> histories,
                                         std::int64_t layer, const AttentionShape& shape, bool bfloat16) const;
    // Returns each row's loss. If a gradient is wanted, it takes the place of the logits.
    virtual at::Tensor crossEntropy(at::Tensor& logits, const at::Tensor& answers, const TokenLoss& loss) const;
    // A double-precision scalar on the tensor's device.
    virtual at::Tensor squaredNorm(const at::Tensor& tensor, UsedRows used) const;
    // Also clears the gradient.
    virtual void adam(const AdamStep& step, const Weight& weight, const at::Tensor& mean, const at::Tensor& variance,
                      UsedRows used) const;

protected:
    // A matrix of a ProductTerm, in a form that `multiply` takes.
    virtual at::Tensor asFactor(const at::Tensor& matrix, std::int64_t columns) const;
};

// The same operations as fused loops, for float32 on the CPU. Variants with no fused form use ATen's.
// A decoder gets our own matrix products on every processor that can run them, since they read frozen weights as
// stored.
std::unique_ptr<Kernels> makeCpuKernels(bool forDecoder = false);

}

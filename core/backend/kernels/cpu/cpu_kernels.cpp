#include "core/backend/kernels/cpu/attention_loops.h"
#include "core/backend/kernels/cpu/causal_attention.h"
#include "core/backend/kernels/cpu/decoder_kernels.h"
#include "core/backend/kernels/cpu/decoder_loops.h"
#include "core/backend/kernels/cpu/gemm.h"
#include "core/backend/kernels/cpu/parallel.h"
#include "core/backend/kernels/cpu/row_loops.h"
#include "core/backend/kernels/cpu/tiled_attention.h"
#include "core/backend/kernels/kernels.h"

#include <ATen/ops/empty_like.h>
#include <ATen/ops/scalar_tensor.h>

#include <numeric>

namespace trainyard::backend {
namespace {

float* floats(const at::Tensor& tensor) { return tensor.defined() ? tensor.data_ptr<float>() : nullptr; }

template <typename Body>
void forEach(std::int64_t count, const Body& body) {
    parallelFor(count, 4, [&](std::int64_t begin, std::int64_t end) {
        for (auto i = begin; i < end; ++i) body(i);
    });
}

// A tensor cut into pieces that don't depend on the thread count: rows if some are unused, else equal blocks.
struct Pieces {
    Pieces(const at::Tensor& tensor, UsedRows rows)
        : total(tensor.numel()), size(rows.empty() ? 2048 : tensor.size(1)), used(rows) {}

    std::int64_t count() const { return (total + size - 1) / size; }
    std::int64_t start(std::int64_t piece) const { return piece * size; }
    std::int64_t length(std::int64_t piece) const { return std::min(size, total - start(piece)); }
    bool inUse(std::int64_t piece) const { return used.empty() || used[piece] != 0; }

    std::int64_t total;
    std::int64_t size;
    UsedRows used;
};

NormRow normRowOf(const NormWeights& norm, Dropout dropout = {}) {
    return {.gain = floats(norm.gain.value),
            .width = norm.gain.value.size(0),
            .dropout = dropout,
            .centres = norm.kind == NormKind::LayerNorm};
}

class CpuKernels final : public Kernels {
public:
    explicit CpuKernels(bool forDecoder) : m_gemmFor(forDecoder ? fastestGemm : preferredGemm) {}

    void multiply(const at::Tensor& target, const at::Tensor& left, const at::Tensor& right, const Product& product,
                  bool bfloat16) const override {
        const auto* kernel = m_gemmFor(bfloat16);
        if (!kernel || left.numel() == 0) {
            Kernels::multiply(target, left, right, product, bfloat16);
            return;
        }
        gemm(*kernel, {floats(left), left.size(0), left.size(1), left.stride(0), left.stride(1)},
             {floats(right), right.size(1), right.size(0), right.stride(1), right.stride(0)},
             {floats(target), target.stride(0), floats(product.bias), product.accumulates,
              static_cast<float>(product.scale)});
    }

    void sumProducts(const at::Tensor& target, std::span<const ProductSum> sums, const Product& product,
                     Arithmetic arithmetic) const override {
        if (const auto* kernel = m_gemmFor(arithmetic.bfloat16))
            sumStoredProducts(*kernel, target, sums, product, arithmetic.decodingStep);
        else
            Kernels::sumProducts(target, sums, product, arithmetic);
    }

    void addColumnSums(const at::Tensor& target, const at::Tensor& matrix) const override {
        const auto width = matrix.size(1);
        parallelFor(width, 128, [&, values = floats(matrix)](std::int64_t begin, std::int64_t end) {
            columnSumsLoop(values + begin, matrix.size(0), end - begin, width, floats(target) + begin);
        });
    }

    // ATen's form sorts the index on all threads, which makes them wait for each other several times.
    void addRows(const at::Tensor& target, const at::Tensor& index, const at::Tensor& rows) const override {
        if (!target.is_contiguous() || !rows.is_contiguous() || rows.scalar_type() != at::kFloat) {
            Kernels::addRows(target, index, rows);
            return;
        }
        const auto width = rows.size(1);
        const std::span places(index.const_data_ptr<std::int64_t>(), index.size(0));
        parallelFor(width, 128, [&, from = floats(rows), to = floats(target)](std::int64_t begin, std::int64_t end) {
            for (std::int64_t row = 0; row < std::ssize(places); ++row)
                addLoop(to + places[row] * width + begin, from + row * width + begin, end - begin);
        });
    }

    // ATen's form waits for all threads, even while other programs keep them from helping.
    at::Tensor lookUp(const at::Tensor& table, const at::Tensor& index, std::int64_t width,
                      const at::Tensor& sum) const override {
        const std::span places(index.const_data_ptr<std::int64_t>(), index.size(0));
        const auto isOutside = [rows = table.size(0)](std::int64_t place) { return place < 0 || place >= rows; };
        if (table.scalar_type() != at::kFloat || std::ranges::any_of(places, isOutside))  // ATen reports those
            return Kernels::lookUp(table, index, width, sum);
        auto result = sum.defined() ? sum : table.new_empty({index.size(0), width});
        forEach(index.size(0), [&, from = floats(table), to = floats(result)](std::int64_t row) {
            if (sum.defined())
                addLoop(to + row * width, from + places[row] * width, width);
            else
                std::copy_n(from + places[row] * width, width, to + row * width);
        });
        return result;
    }

    at::Tensor dropout(const at::Tensor& input, Dropout dropout) const override {
        if (!dropout.active()) return input;
        auto output = at::empty_like(input);
        const Pieces pieces(input, {});
        forEach(pieces.count(), [&, from = floats(input), to = floats(output)](std::int64_t piece) {
            const auto start = pieces.start(piece);
            dropoutLoop(from + start, to + start, pieces.length(piece), dropout, static_cast<std::uint32_t>(start));
        });
        return output;
    }

    void addResidual(at::Tensor& input, Dropout dropout, const at::Tensor& residual) const override {
        const Pieces pieces(input, {});
        forEach(pieces.count(), [&, values = floats(input), added = floats(residual)](std::int64_t piece) {
            const auto start = pieces.start(piece);
            const auto length = pieces.length(piece);
            if (dropout.active())
                dropoutLoop(values + start, values + start, length, dropout, static_cast<std::uint32_t>(start));
            addLoop(values + start, added + start, length);
        });
    }

    Normalized addNorm(at::Tensor& input, Dropout dropout, const at::Tensor& residual,
                       const NormWeights& norm) const override {
        const auto width = input.size(1);
        Normalized result{at::empty_like(input), input, input.new_empty({input.size(0), 1})};
        forEach(input.size(0), [&, added = floats(residual), first = normRowOf(norm, dropout)](std::int64_t row) {
            const auto start = row * width;
            auto own = first;
            own.first = static_cast<std::uint32_t>(start);
            floats(result.inverseDeviation)[row] =
                addNormLoop(own, floats(input) + start, added ? added + start : nullptr, floats(norm.shift.value),
                            static_cast<float>(norm.epsilon), floats(result.output) + start);
        });
        return result;
    }

    at::Tensor normBackward(at::Tensor& gradient, const Normalized& saved, const NormWeights& norm) const override {
        constexpr std::int64_t blockRows = 16;  // fixed blocks keep the order of the sums the same in every run
        const auto rows = gradient.size(0);
        const auto width = gradient.size(1);
        const auto partial = gradient.new_zeros({(rows + blockRows - 1) / blockRows, 2, width});
        forEach(partial.size(0), [&, each = normRowOf(norm)](std::int64_t block) {
            float* sums = floats(partial) + block * 2 * width;
            for (auto row = block * blockRows; row < std::min(rows, (block + 1) * blockRows); ++row)
                normBackwardLoop(each, floats(gradient) + row * width, floats(saved.normalized) + row * width,
                                 floats(saved.inverseDeviation)[row], sums, sums + width);
        });
        if (norm.gain.trainable()) {
            const auto total = partial.sum(0);
            norm.gain.gradient.add_(total[0]);
            if (norm.shift.trainable()) norm.shift.gradient.add_(total[1]);
        }
        return gradient;
    }

    void normalize(const at::Tensor& target, const at::Tensor& input, const NormWeights& norm) const override {
        normalizeRows(target, input, norm);
    }

    void normalizeBackward(const at::Tensor& target, const at::Tensor& gradient, const at::Tensor& input,
                           const NormWeights& norm, bool accumulates) const override {
        normalizeRowsBackward(target, gradient, input, norm, accumulates);
    }

    at::Tensor activateMlp(const at::Tensor& input, Activation activation, MlpKind kind) const override {
        return hasMlpLoop(activation) ? activateMlpRows(input, activation, kind)
                                      : Kernels::activateMlp(input, activation, kind);
    }

    void activateMlpBackward(const at::Tensor& input, const at::Tensor& gradient, Activation activation,
                             MlpKind kind) const override {
        if (hasMlpLoop(activation))
            activateMlpRowsBackward(input, gradient, activation, kind);
        else
            Kernels::activateMlpBackward(input, gradient, activation, kind);
    }

    void rotate(const at::Tensor& rows, const at::Tensor& cosines, const at::Tensor& sines) const override {
        rotateRows(rows, cosines, sines);
    }

    Activated activate(at::Tensor& input, Activation activation, bool forBackward) const override {
        // With MKL, ATen's tanh wakes all threads even for a few values, which can take longer than a small model's
        // whole step.
        if (activation != Activation::Gelu && activation != Activation::Tanh)
            return Kernels::activate(input, activation, forBackward);
        const auto loop = activation == Activation::Gelu ? geluLoop : tanhLoop;
        Activated result{input, forBackward ? at::empty_like(input) : at::Tensor()};
        const Pieces pieces(input, {});
        forEach(pieces.count(), [&, values = floats(input), slope = floats(result.kept)](std::int64_t piece) {
            const auto start = pieces.start(piece);
            loop(values + start, slope ? slope + start : nullptr, pieces.length(piece));
        });
        return result;
    }

    void activateBackward(at::Tensor& gradient, const at::Tensor& kept, Activation activation) const override {
        if (!gradient.is_contiguous() || !kept.is_contiguous()) {
            Kernels::activateBackward(gradient, kept, activation);
            return;
        }
        const Pieces pieces(gradient, {});
        forEach(pieces.count(), [&, values = floats(gradient), slopes = floats(kept)](std::int64_t piece) {
            multiplyLoop(values + pieces.start(piece), slopes + pieces.start(piece), pieces.length(piece));
        });
    }

    Attended attend(const Projections& inputs, const AttentionLayout& layout, Dropout dropout,
                    const DistanceBias& bias) const override {
        return attendInTiles(attentionKernels().front(), inputs, layout, dropout, bias);
    }

    void attendBackward(const at::Tensor& gradient, const Projections& inputs, const Attended& attended,
                        const AttentionLayout& layout, Dropout dropout, const DistanceBias& bias,
                        const Projections& gradients) const override {
        attendInTilesBackward(attentionKernels().front(), gradient, inputs, attended, layout, dropout, bias, gradients);
    }

    at::Tensor attendCached(const at::Tensor& query, const at::Tensor& cache, RowLists seen,
                            const AttentionShape& shape, const at::Tensor& biases) const override {
        if (shape.keyValueHeads != shape.heads) return Kernels::attendCached(query, cache, seen, shape, biases);
        const auto width = query.size(1);
        auto context = query.new_empty(query.sizes());
        parallelFor(seen.size(), 2, [&](std::int64_t begin, std::int64_t end) {
            std::vector<float> scratch;
            for (auto row = begin; row < end; ++row)
                attendRows(floats(query) + row * query.stride(0), {floats(cache), cache.stride(0)}, seen.of(row),
                           biases.defined() ? floats(biases) + seen.starts[row] * shape.heads : nullptr, shape.heads,
                           width / shape.heads, floats(context) + row * width, scratch);
        });
        return context;
    }

    Attended attendCausally(const Projections& inputs, const CausalLayout& layout, Dropout dropout,
                            bool bfloat16) const override {
        const auto* kernel = fastestGemm(bfloat16);
        return kernel ? attendInBlocks(*kernel, inputs, layout, dropout)
                      : Kernels::attendCausally(inputs, layout, dropout, bfloat16);
    }

    void attendCausallyBackward(const at::Tensor& gradient, const Projections& inputs, const Attended& attended,
                                const CausalLayout& layout, Dropout dropout, bool bfloat16,
                                const Projections& gradients) const override {
        if (const auto* kernel = fastestGemm(bfloat16))
            attendInBlocksBackward(*kernel, gradient, inputs, attended, layout, dropout, gradients);
        else
            Kernels::attendCausallyBackward(gradient, inputs, attended, layout, dropout, bfloat16, gradients);
    }

    at::Tensor attendWithHistory(const Projections& inputs, std::span<const History> histories, std::int64_t layer,
                                 const AttentionShape& shape, bool bfloat16) const override {
        const auto* kernel = fastestGemm(bfloat16);
        return kernel ? attendInBlocksWithHistory(*kernel, inputs, histories, layer, shape)
                      : Kernels::attendWithHistory(inputs, histories, layer, shape, bfloat16);
    }

    at::Tensor crossEntropy(at::Tensor& logits, const at::Tensor& answers, const TokenLoss& loss) const override {
        auto losses = logits.new_empty({logits.size(0)});
        forEach(logits.size(0), [&, count = logits.size(1)](std::int64_t row) {
            floats(losses)[row] = crossEntropyLoop(floats(logits) + row * count, count,
                                                   answers.const_data_ptr<std::int64_t>()[row], loss);
        });
        return losses;
    }

    at::Tensor squaredNorm(const at::Tensor& tensor, UsedRows used) const override {
        const Pieces pieces(tensor, used);
        std::vector<double> sums(pieces.count());
        forEach(pieces.count(), [&, values = floats(tensor)](std::int64_t piece) {
            if (pieces.inUse(piece)) sums[piece] = squaredNormLoop(values + pieces.start(piece), pieces.length(piece));
        });
        return at::scalar_tensor(std::accumulate(sums.begin(), sums.end(), 0.0), at::kDouble);
    }

    void adam(const AdamStep& step, const Weight& weight, const at::Tensor& mean, const at::Tensor& variance,
              UsedRows used) const override {
        const Pieces pieces(weight.value, used);
        forEach(pieces.count(), [&, values = floats(weight.value), gradient = floats(weight.gradient),
                                 means = floats(mean), variances = floats(variance)](std::int64_t piece) {
            const auto start = pieces.start(piece);
            if (pieces.inUse(piece))
                adamLoop(step, values + start, gradient + start, means + start, variances + start,
                         pieces.length(piece));
            else if (step.decayFactor != 1)  // the full step would only decay an unused row
                scaleLoop(values + start, pieces.length(piece), step.decayFactor);
        });
    }

private:
    const GemmKernel* (*m_gemmFor)(bool bfloat16);
};

}

std::unique_ptr<Kernels> makeCpuKernels(bool forDecoder) { return std::make_unique<CpuKernels>(forDecoder); }

}

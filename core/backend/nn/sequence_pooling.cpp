#include "core/backend/nn/sequence_pooling.h"

#include <ATen/ops/cat.h>

#include <cmath>
#include <numeric>

namespace trainyard::backend {
namespace {

// Every mode but Max is a weighted sum of a sequence's output rows. This gives each row's weight.
std::vector<float> poolingWeights(const Batch& batch, PoolingMode mode) {
    std::vector<float> weights(batch.outputRows.size());
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const auto first = batch.outputOffsets[row];
        const auto own = std::span(weights).subspan(first, batch.outputsOf(row));
        if (own.empty()) continue;
        const auto count = static_cast<float>(own.size());
        if (mode == PoolingMode::First) own.front() = 1;
        if (mode == PoolingMode::Last) own.back() = 1;
        if (mode == PoolingMode::Mean) std::ranges::fill(own, 1 / count);
        if (mode == PoolingMode::MeanSqrtLength) std::ranges::fill(own, 1 / std::sqrt(count));
        if (mode != PoolingMode::WeightedMean) continue;
        // A token counts by its place in the text, from 1, even if those before it are not pooled.
        for (std::int64_t i = 0; i < std::ssize(own); ++i)
            own[i] = static_cast<float>(batch.outputRows[first + i] - batch.offsets[row] + 1);
        const double total = std::accumulate(own.begin(), own.end(), 0.0);
        for (auto& weight : own) weight = static_cast<float>(weight / total);
    }
    return weights;
}

}

void stagePoolingWeights(Pass& pass, const std::vector<PoolingMode>& modes, Upload& upload) {
    auto& weights = pass.tensors->poolingWeights;
    weights.resize(modes.size());
    for (std::size_t i = 0; i < modes.size(); ++i)
        if (modes[i] != PoolingMode::Max) upload.add(poolingWeights(pass.batch, modes[i]), weights[i]);
}

at::Tensor SequencePooling::forward(Pass& pass, at::Tensor input) {
    const auto& batch = pass.batch;
    pass.record("embedder.pooling", "Pooling", input.sizes(), {});
    m_sequences = pass.tensors->outputSequences;
    const auto zeros = [&] { return input.new_zeros({batch.rows(), input.size(1)}); };
    const auto summed = [&](const at::Tensor& rows) {
        auto sums = zeros();
        pass.kernels.addRows(sums, m_sequences, rows);
        return sums;
    };

    m_weights.clear();
    std::vector<at::Tensor> pooled;
    for (const auto& weights : pass.tensors->poolingWeights) {
        if (weights.defined()) {
            m_weights.push_back(weights.unsqueeze(1));
            pooled.push_back(summed(input.mul(m_weights.back())));
            continue;
        }
        pooled.push_back(zeros().scatter_reduce_(0, m_sequences.unsqueeze(1).expand_as(input), input, "amax", false));
        if (!pass.keepForBackward) continue;
        // Rows that tie share the gradient.
        const auto isLargest = input.eq(pooled.back().index_select(0, m_sequences)).to(at::kFloat);
        m_weights.push_back(isLargest.div(summed(isLargest).index_select(0, m_sequences)));
    }
    return at::cat(pooled, 1);
}

void SequencePooling::backward(const Pass& /*pass*/, at::Tensor gradient, GradientSum& input) {
    const auto weights = std::exchange(m_weights, {});
    const auto ofModes = gradient.chunk(std::ssize(weights), 1);
    for (std::size_t i = 0; i < weights.size(); ++i)
        input.add(ofModes[i].index_select(0, m_sequences).mul_(weights[i]));
}

Batch withPooledRows(Batch batch, const std::vector<PoolingMode>& modes) {
    checkOutputRows(batch);
    if (batch.outputOffsets.empty()) batch = withAllTokensAsOutputs(std::move(batch));
    const bool readsFirst = modes == std::vector{PoolingMode::First};
    if (!readsFirst && modes != std::vector{PoolingMode::Last}) return batch;

    std::vector<std::int64_t> rows(batch.rows());
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const auto output = readsFirst ? batch.outputOffsets[row] : batch.outputOffsets[row + 1] - 1;
        rows[row] = batch.outputsOf(row) > 0 ? batch.outputRows[output] : batch.offsets[row];
    }
    batch.outputRows = std::move(rows);
    std::iota(batch.outputOffsets.begin(), batch.outputOffsets.end(), 0);
    batch.shard.outputsBefore = batch.shard.rowsBefore;
    batch.shard.mostOutputs = 1;
    return batch;
}

}

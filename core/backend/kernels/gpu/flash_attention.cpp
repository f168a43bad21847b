#include "core/backend/kernels/gpu/flash_attention.h"

#include "core/backend/kernels/batch_tensors.h"
#include "core/backend/kernels/gpu/repeatability.h"

#include <ATen/ops/_flash_attention_backward.h>
#include <ATen/ops/_flash_attention_forward.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>

#include <algorithm>

namespace trainyard::backend {

FlashAttention::FlashAttention(const Projections& inputs, const AttentionShape& shape, Side queries, Side keys,
                               at::Tensor keyRows)
    : m_queries(std::move(queries)), m_keys(std::move(keys)), m_keyRows(std::move(keyRows)) {
    const auto keyHeads = [&](const at::Tensor& rows) {
        return (m_keyRows.defined() ? rows.index_select(0, m_keyRows) : rows).unflatten(1, {shape.keyValueHeads, -1});
    };
    m_heads = {inputs.query.unflatten(1, {shape.heads, -1}), keyHeads(inputs.key), keyHeads(inputs.value)};
    if (shape.slidingWindow > 0) m_reach = shape.slidingWindow - 1;
    // Told of one query at most, the kernel takes every sequence to have exactly one. Ours may have none.
    m_queries.longest = std::max<std::int64_t>(2, m_queries.longest);
}

bool FlashAttention::takes(const Projections& inputs, const AttentionShape& shape) {
    const auto headWidth = inputs.query.size(1) / shape.heads;
    return inputs.query.scalar_type() == at::kBFloat16 && headWidth % 8 == 0 && headWidth <= 128;
}

std::optional<FlashAttention> FlashAttention::of(const Projections& inputs, const AttentionLayout& layout,
                                                 const DistanceBias& bias) {
    const auto& batch = layout.batch();
    // For a window, the kernel takes a sequence's queries to be its last tokens, and positions to count up.
    const bool misplacesWindow =
        layout.shape().slidingWindow > 0 && (!batch.positions.empty() || !layout.queriesAreAllTokens());
    if (!takes(inputs, layout.shape()) || bias.value.defined() || !batch.infills.empty() || misplacesWindow)
        return std::nullopt;
    const auto& tensors = layout.tensors();
    return FlashAttention(inputs, layout.shape(),
                          {layout.outputsOnly() ? tensors.outputOffsets : tensors.tokenOffsets, layout.mostQueries()},
                          {tensors.tokenOffsets, layout.mostKeys()});
}

// The causal mask is aligned with a sequence's last key, so a segment sees all of the earlier tokens gathered for it.
std::optional<FlashAttention> FlashAttention::of(const Projections& inputs, const CausalLayout& layout) {
    if (!takes(inputs, layout.shape)) return std::nullopt;
    Side queries{.offsets = layout.tensors->tokenOffsets};
    Side keys{.offsets = layout.tensors->keyOffsets};
    for (const auto& segment : layout.segments) {
        queries.longest = std::max(queries.longest, segment.rows.count);
        keys.longest = std::max(keys.longest, segment.tokensBefore() + segment.rows.count);
    }
    FlashAttention attention(inputs, layout.shape, queries, keys, layout.tensors->keyRows);
    attention.m_causal = true;
    return attention;
}

// LibTorch tells a GPU's generation only through CUDA's headers, so the kernel is tried.
bool FlashAttention::runsOn(at::Device device) {
    const auto token = at::zeros({1, 64}, at::device(device).dtype(at::kBFloat16));
    const Side one{at::arange(2, at::device(device).dtype(at::kInt)), 1};
    try {
        FlashAttention({token, token, token}, {.heads = 1, .keyValueHeads = 1}, one, one).forward({});
        return true;
    } catch (const c10::Error&) {
        return false;
    }
}

Attended FlashAttention::forward(Dropout dropout) const {
    const SeededGenerator seeded(m_heads.query.device(), dropout);
    const auto [context, logSums, generatorState, unused, debugMask] = at::_flash_attention_forward(
        m_heads.query, m_heads.key, m_heads.value, m_queries.offsets, m_keys.offsets, m_queries.longest, m_keys.longest,
        dropout.rate(), m_causal, /*return_debug_mask=*/false, /*scale=*/std::nullopt, m_reach, m_reach);
    return {.context = context.flatten(1), .normalizers = logSums, .generatorState = {generatorState, unused}};
}

void FlashAttention::backward(const Kernels& kernels, const at::Tensor& gradient, const Attended& attended,
                              Dropout dropout, const Projections& gradients) const {
    const auto [ofQuery, ofKey, ofValue] = [&] {
        const DeterministicAlgorithms deterministic;
        const auto shape = m_heads.query.sizes();
        return at::_flash_attention_backward(gradient.reshape(shape), m_heads.query, m_heads.key, m_heads.value,
                                             attended.context.reshape(shape), attended.normalizers, m_queries.offsets,
                                             m_keys.offsets, m_queries.longest, m_keys.longest, dropout.rate(),
                                             m_causal, attended.generatorState[0], attended.generatorState[1],
                                             /*scale=*/std::nullopt, m_reach, m_reach);
    }();
    gradients.query.copy_(ofQuery.flatten(1));
    std::vector<at::Tensor> ofKeyAndValue{ofKey.flatten(1), ofValue.flatten(1)};
    if (m_keyRows.defined()) {
        const auto sums = gradient.new_zeros({gradients.key.size(0), 2 * gradients.key.size(1)});
        kernels.addRows(sums, m_keyRows, at::cat(ofKeyAndValue, 1));
        ofKeyAndValue = sums.chunk(2, 1);
    }
    gradients.key.copy_(ofKeyAndValue[0]);
    gradients.value.copy_(ofKeyAndValue[1]);
}

}

#pragma once

#include "core/backend/kernels/attention_mask.h"
#include "core/backend/kernels/dropout.h"

#include <cstdint>
#include <span>
#include <vector>

// Attention for one head of one sequence, on plain memory.
namespace trainyard::backend {

struct Rows {
    float* data = nullptr;
    std::int64_t stride = 0;

    float* operator[](std::int64_t row) const { return data + row * stride; }
};

struct HeadInputs {
    Rows query;
    Rows key;
    Rows value;
};

struct HeadShape {
    std::int64_t queries = 0;
    std::int64_t keys = 0;
    std::int64_t width = 0;
    AttentionMask mask;
    std::span<const std::int64_t> queryTokens;
    Dropout dropout;
    std::int64_t firstDropoutIndex = 0;
    std::int64_t dropoutStride = 0;
};

// A row of probabilities is this long, so that it fills whole vectors.
constexpr std::int64_t paddedKeys(std::int64_t keys) { return (keys + 15) / 16 * 16; }

void attendHead(const HeadShape& shape, const HeadInputs& inputs, float* probabilities, Rows context,
                std::vector<float>& scratch);
void attendHeadBackward(const HeadShape& shape, const HeadInputs& inputs, const float* probabilities,
                        Rows contextGradient, const HeadInputs& gradients, std::vector<float>& scratch);

// All heads of one query, over some rows of a cache that holds each token's key and then its value.
void attendRows(const float* query, Rows cache, std::span<const std::int64_t> rows, std::int64_t heads,
                std::int64_t headWidth, float* context, std::vector<float>& scratch);

}

#include "core/backend/kernels/cpu/attention_loops.h"

#include "core/backend/kernels/cpu/row_loops.h"
#include "core/backend/kernels/cpu/simd.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace trainyard::backend {
namespace {

using Lanes = float __attribute__((vector_size(32)));
constexpr std::int64_t lanes = 8;

// The left factor of a product. Its elements are broadcast one by one, so either orientation costs the same.
struct Strided {
    const float* data;
    std::int64_t rowStride;
    std::int64_t columnStride;

    float at(std::int64_t row, std::int64_t column) const { return data[row * rowStride + column * columnStride]; }
};

template <int Height>
inline void multiplyTile(Strided left, Rows right, Rows result, std::int64_t row, std::int64_t column,
                         std::int64_t depth) {
    std::array<Lanes, Height> low{};
    std::array<Lanes, Height> high{};
    for (std::int64_t k = 0; k < depth; ++k) {
        Lanes first;
        Lanes second;
        std::memcpy(&first, right[k] + column, sizeof first);
        std::memcpy(&second, right[k] + column + lanes, sizeof second);
        for (int i = 0; i < Height; ++i) {
            low[i] += left.at(row + i, k) * first;
            high[i] += left.at(row + i, k) * second;
        }
    }
    for (int i = 0; i < Height; ++i) {
        std::memcpy(result[row + i] + column, &low[i], sizeof(Lanes));
        std::memcpy(result[row + i] + column + lanes, &high[i], sizeof(Lanes));
    }
}

// These matrices are so small that a BLAS call would cost more than the arithmetic.
TRAINYARD_VECTORIZED void multiply(Strided left, Rows right, Rows result, std::int64_t rows, std::int64_t columns,
                                   std::int64_t depth) {
    std::int64_t column = 0;
    for (; column + 2 * lanes <= columns; column += 2 * lanes) {
        std::int64_t row = 0;
        for (; row + 6 <= rows; row += 6) multiplyTile<6>(left, right, result, row, column, depth);
        for (; row + 3 <= rows; row += 3) multiplyTile<3>(left, right, result, row, column, depth);
        for (; row < rows; ++row) multiplyTile<1>(left, right, result, row, column, depth);
    }
    for (; column < columns; ++column) {
        for (std::int64_t row = 0; row < rows; ++row) {
            float sum = 0;
            for (std::int64_t k = 0; k < depth; ++k) sum += left.at(row, k) * right[k][column];
            result[row][column] = sum;
        }
    }
}

void transposePadded(const HeadShape& shape, Rows source, Rows target) {
    for (std::int64_t i = 0; i < shape.width; ++i) {
        for (std::int64_t key = 0; key < shape.keys; ++key) target[i][key] = source[key][i];
        std::fill(target[i] + shape.keys, target[i] + target.stride, 0.0F);
    }
}

// Over the first `prefix` scores and the one at `self`. The others become 0.
TRAINYARD_VECTORIZED void softmax(float* scores, std::int32_t padded, std::int32_t prefix, std::int32_t self,
                                  float scale) {
    const float own = scores[self];
    float largest = own;
#pragma omp simd reduction(max : largest)
    for (std::int32_t i = 0; i < padded; ++i) {
        const float score = scores[i];
        const float candidate = i < prefix ? score : own;
        largest = candidate > largest ? candidate : largest;
    }
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::int32_t i = 0; i < padded; ++i) {
        const float exponent = (scores[i] - largest) * scale;
        const float weight = expNonPositive(exponent > 0 ? 0.0F : exponent);
        // Weights too small to matter would turn subnormal, and slow, in the products that follow.
        scores[i] = (i >= prefix && i != self) || exponent < -40.0F ? 0.0F : weight;
        sum += scores[i];
    }
    const float inverse = 1 / sum;
#pragma omp simd
    for (std::int32_t i = 0; i < padded; ++i) scores[i] *= inverse;
}

TRAINYARD_VECTORIZED void softmaxBackward(float* gradient, const float* probabilities, std::int64_t count,
                                          float scale) {
    float expected = 0;
#pragma omp simd reduction(+ : expected)
    for (std::int64_t i = 0; i < count; ++i) expected += gradient[i] * probabilities[i];
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) gradient[i] = probabilities[i] * (gradient[i] - expected) * scale;
}

// Returns where the dropped rows are: `input` itself if there is no dropout.
const float* dropRows(const HeadShape& shape, const float* input, Rows output) {
    if (!shape.dropout.active()) return input;
    for (std::int64_t row = 0; row < shape.queries; ++row)
        dropoutLoop(input + row * output.stride, output[row], output.stride, shape.dropout,
                    static_cast<std::uint32_t>(shape.firstDropoutIndex + row * shape.dropoutStride));
    return output.data;
}

struct Workspace {
    Workspace(const HeadShape& shape, std::vector<float>& scratch)
        : padded(paddedKeys(shape.keys)), scale(1 / std::sqrt(static_cast<float>(shape.width))) {
        scratch.resize(std::max<std::size_t>(scratch.size(), (shape.width + shape.queries) * padded));
        transposed = {.data = scratch.data(), .stride = padded};
        square = {.data = transposed[shape.width], .stride = padded};
    }

    std::int64_t padded;
    float scale;
    Rows transposed;
    Rows square;
};

}

void attendHead(const HeadShape& shape, const HeadInputs& inputs, float* probabilities, Rows context,
                std::vector<float>& scratch) {
    const Workspace work(shape, scratch);
    const Rows scores{.data = probabilities, .stride = work.padded};
    transposePadded(shape, inputs.key, work.transposed);
    multiply({inputs.query.data, inputs.query.stride, 1}, work.transposed, scores, shape.queries, work.padded,
             shape.width);
    for (std::int64_t row = 0; row < shape.queries; ++row) {
        const auto token = shape.queryTokens[row];
        softmax(scores[row], static_cast<std::int32_t>(work.padded),
                static_cast<std::int32_t>(shape.mask.prefix(token)), static_cast<std::int32_t>(token), work.scale);
    }
    const float* dropped = dropRows(shape, probabilities, work.square);
    multiply({dropped, work.padded, 1}, inputs.value, context, shape.queries, shape.width, shape.keys);
}

void attendHeadBackward(const HeadShape& shape, const HeadInputs& inputs, const float* probabilities,
                        Rows contextGradient, const HeadInputs& gradients, std::vector<float>& scratch) {
    const Workspace work(shape, scratch);
    const float* dropped = dropRows(shape, probabilities, work.square);
    multiply({dropped, 1, work.padded}, contextGradient, gradients.value, shape.keys, shape.width, shape.queries);

    const Rows scoreGradient = work.square;
    transposePadded(shape, inputs.value, work.transposed);
    multiply({contextGradient.data, contextGradient.stride, 1}, work.transposed, scoreGradient, shape.queries,
             work.padded, shape.width);
    dropRows(shape, scoreGradient.data, scoreGradient);
    for (std::int64_t row = 0; row < shape.queries; ++row)
        softmaxBackward(scoreGradient[row], probabilities + row * work.padded, work.padded, work.scale);

    multiply({scoreGradient.data, work.padded, 1}, inputs.key, gradients.query, shape.queries, shape.width, shape.keys);
    multiply({scoreGradient.data, 1, work.padded}, inputs.query, gradients.key, shape.keys, shape.width, shape.queries);
}

TRAINYARD_VECTORIZED void attendRows(const float* query, Rows cache, std::span<const std::int64_t> rows,
                                     std::int64_t heads, std::int64_t headWidth, float* context,
                                     std::vector<float>& scratch) {
    const auto keys = std::ssize(rows);
    scratch.assign(heads * paddedKeys(keys), 0);
    const Rows scores{.data = scratch.data(), .stride = paddedKeys(keys)};
    for (std::int64_t key = 0; key < keys; ++key) {
        const float* stored = cache[rows[key]];
        for (std::int64_t head = 0; head < heads; ++head) {
            float sum = 0;
#pragma omp simd reduction(+ : sum)
            for (auto i = head * headWidth; i < (head + 1) * headWidth; ++i) sum += query[i] * stored[i];
            scores[head][key] = sum;
        }
    }
    for (std::int64_t head = 0; head < heads; ++head)
        softmax(scores[head], static_cast<std::int32_t>(scores.stride), static_cast<std::int32_t>(keys), 0,
                1 / std::sqrt(static_cast<float>(headWidth)));
    std::fill_n(context, heads * headWidth, 0.0F);
    for (std::int64_t key = 0; key < keys; ++key) {
        const float* value = cache[rows[key]] + heads * headWidth;
        for (std::int64_t head = 0; head < heads; ++head) {
            const float weight = scores[head][key];
#pragma omp simd
            for (auto i = head * headWidth; i < (head + 1) * headWidth; ++i) context[i] += weight * value[i];
        }
    }
}

}

#include "core/predict/gguf_tensors.h"

#include "core/base/error.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <format>
#include <future>

namespace trainyard {
namespace {

constexpr std::int64_t valuesInGgufPart = 1 << 18;

void checkStorable(const GgufTensorPlan& plan, const std::vector<float>& values) {
    const float limit = plan.stored.type == GgufType::F32 ? INFINITY : float16Overflow;
    const auto bad = std::ranges::find_if_not(values, [&](float value) { return std::fabs(value) < limit; });
    if (bad == values.end()) return;
    if (std::isfinite(*bad))
        throw InputError({.cause = std::format("{} holds {}, which is too large for float16", plan.source, *bad),
                          .remedy = "Export it for transformers, or use an earlier checkpoint"});
    throw InputError({.cause = "This model's weights are not finite, in " + plan.source,
                      .remedy = "Use an earlier checkpoint, or train again with a lower optimizer.lr"});
}

// A vector's rows are its values, so a bias is interleaved as its matrix is.
std::int64_t rowLengthOf(const TensorData& tensor) { return tensor.shape.size() > 1 ? tensor.shape.back() : 1; }

std::string encodeStoredRows(const GgufTensorPlan& plan, const TensorData& tensor, std::int64_t begin,
                             std::int64_t end) {
    const auto length = rowLengthOf(tensor);
    const auto rowBytes = length * elementSize(tensor.type);
    std::string bytes;
    for (auto row = begin; row < end; ++row) {
        const auto* start = static_cast<const char*>(tensor.bytes) + plan.sourceRow(row) * rowBytes;
        const auto values = toFloats({.shape = {length}, .type = tensor.type, .bytes = start});
        checkStorable(plan, values);
        bytes += encodeBlocks(plan.stored.type, values);
    }
    return bytes;
}

}

void writeGgufTensor(const GgufTensorPlan& plan, const TensorData& tensor, int threads, const ByteSink& write) {
    const auto rows = tensor.shape.front();
    const auto rowsInPart = std::max<std::int64_t>(1, valuesInGgufPart / rowLengthOf(tensor));
    std::deque<std::future<std::string>> parts;
    for (std::int64_t row = 0; row < rows || !parts.empty(); parts.pop_front()) {
        for (; row < rows && std::ssize(parts) < std::max(threads, 1); row += rowsInPart)
            parts.push_back(std::async(std::launch::async, encodeStoredRows, std::cref(plan), std::cref(tensor), row,
                                       std::min(row + rowsInPart, rows)));
        write(parts.front().get());
    }
}

TensorData readGgufTensor(const GgufTensorPlan& plan, std::string_view bytes) {
    const bool isSingle = plan.stored.type == GgufType::F32;
    TensorData tensor{.shape = plan.stored.shape, .type = isSingle ? ElementType::Float32 : ElementType::Float16};
    const auto values = std::make_shared<std::vector<char>>(byteSize(tensor));
    const auto storedBytes = encodedSize(plan.stored.type, rowLengthOf(tensor));
    for (std::int64_t row = 0; row < tensor.shape.front(); ++row) {
        const auto decoded = encodeBlocks(isSingle ? GgufType::F32 : GgufType::F16,
                                          decodeBlocks(plan.stored.type, bytes.substr(row * storedBytes, storedBytes)));
        std::ranges::copy(decoded, values->begin() + plan.sourceRow(row) * std::ssize(decoded));
    }
    tensor.bytes = values->data();
    tensor.owner = values;
    return tensor;
}

}

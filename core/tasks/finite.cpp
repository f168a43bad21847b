#include "core/tasks/finite.h"

#include "core/models/matrices.h"

#include <bit>

namespace trainyard {

OutputsNotFinite::OutputsNotFinite()
    : InputError(
          {.cause = "This model's outputs are not finite, so its training has diverged or its weights are damaged",
           .remedy = "Use an earlier checkpoint, or train again with a lower optimizer.lr"}) {}

// With no early exit the loop is vectorised.
bool allFinite(std::span<const float> values) {
    constexpr std::uint32_t exponent = 0x7f800000U;
    std::uint32_t found = 0;
    for (const float value : values) found |= (std::bit_cast<std::uint32_t>(value) & exponent) == exponent ? 1U : 0U;
    return found == 0;
}

std::optional<std::string> firstNotFinite(const NamedTensors& tensors) {
    for (const auto& [name, tensor] : tensors) {
        if (tensor.type != ElementType::Float32) continue;
        bool finite = true;
        forEachPart(tensor, [&](const TensorData& part) {
            finite = finite && allFinite({static_cast<const float*>(part.bytes), byteSize(part) / sizeof(float)});
        });
        if (!finite) return name;
    }
    return std::nullopt;
}

void checkFiniteForExport(const NamedTensors& weights, const std::filesystem::path& source) {
    if (const auto name = firstNotFinite(weights))
        throw InputError({.file = source,
                          .cause = "This model's weights are not finite, in " + *name,
                          .remedy = "Use an earlier checkpoint, or train again with a lower optimizer.lr"});
}

}

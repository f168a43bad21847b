#pragma once

#include "core/base/error.h"
#include "core/tensor/tensor_data.h"

#include <optional>
#include <span>

// Checks that keep NaN and the infinities out of what is saved and predicted.
namespace trainyard {

class OutputsNotFinite : public InputError {
public:
    OutputsNotFinite();
};

bool allFinite(std::span<const float> values);
// The name of a float32 tensor that holds NaN or an infinity.
std::optional<std::string> firstNotFinite(const NamedTensors& tensors);
// Throws InputError, naming the model in `source` and such a tensor.
void checkFiniteForExport(const NamedTensors& weights, const std::filesystem::path& source);

}

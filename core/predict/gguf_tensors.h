#pragma once

#include "core/base/files.h"
#include "core/predict/gguf_architecture.h"

namespace trainyard {

// Encodes the tensor as planned, and gives it to `write` a part at a time. Throws InputError if a value is
// not finite, or is too large for the type.
void writeGgufTensor(const GgufTensorPlan& plan, const TensorData& tensor, int threads, const ByteSink& write);
// The tensor that those bytes stand for, with its rows in our order. A matrix is float16, which takes half the memory
// and rounds far less than quantizing does.
TensorData readGgufTensor(const GgufTensorPlan& plan, std::string_view bytes);

}

#pragma once

#include "core/backend/nn/module.h"

#include <memory>

namespace trainyard::backend {

// A transformer block as spec.block describes it. `index` counts from 0.
// The last one computes only the batch's output rows.
std::unique_ptr<Module> makeBlock(const Builder& builder, const EncoderSpec& spec, std::int64_t index);

}

#include "core/backend/kernels/gpu/rounded_weights.h"

namespace trainyard::backend {

void RoundedWeights::track(const at::Tensor& weight) {
    const auto& storage = weight.storage();
    const auto elements = static_cast<std::int64_t>(storage.nbytes()) / weight.element_size();
    m_buffers.try_emplace(storage.data(), Buffer{.exact = weight.as_strided({elements}, {1}, 0)});
}

void RoundedWeights::outdate(const at::Tensor& weight) { m_buffers.at(weight.storage().data()).current = false; }

at::Tensor RoundedWeights::of(const at::Tensor& tensor) {
    const auto found = m_buffers.find(tensor.storage().data());
    if (found == m_buffers.end()) return tensor.to(at::kBFloat16);
    auto& [exact, rounded, current] = found->second;
    if (!rounded.defined()) rounded = exact.new_empty(exact.sizes(), at::kBFloat16);
    if (!current) rounded.copy_(exact);
    current = true;
    return rounded.as_strided(tensor.sizes(), tensor.strides(), tensor.storage_offset());
}

}

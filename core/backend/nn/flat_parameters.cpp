#include "core/backend/nn/flat_parameters.h"

#include "core/backend/kernels/cpu/packing.h"

#include <ATen/ops/zeros.h>

namespace trainyard::backend {

void GroupSizes::add(ParameterGroup group, const Shape& shape) {
    constexpr std::int64_t alignment = 128;  // so that a matrix starts at a multiple of 256 bytes in bfloat16 too
    m_sizes.at(static_cast<std::size_t>(group)) += roundedUp(elementCount(shape), alignment);
}

FlatParameters::FlatParameters(const GroupSizes& sizes, at::Device device) : m_sizes(sizes) {
    const auto last = rangeOf(parameterGroups.back());
    const auto zeros = [&] { return at::zeros({last.first + last.count}, at::TensorOptions(device)); };
    m_all = {zeros(), zeros()};
}

RowRange FlatParameters::rangeOf(ParameterGroup group) const {
    RowRange range{.count = m_sizes.of(group)};
    for (const auto other : parameterGroups)
        if (other < group) range.first += m_sizes.of(other);
    return range;
}

Weight FlatParameters::take(ParameterGroup group, const Shape& shape) {
    const auto value = m_all.value.narrow(0, rangeOf(group).first + m_taken.of(group), elementCount(shape)).view(shape);
    m_taken.add(group, shape);
    return {value, samePlaceIn(m_all.gradient, value)};
}

at::Tensor samePlaceIn(const at::Tensor& buffer, const at::Tensor& parameter) {
    return buffer.as_strided(parameter.sizes(), parameter.strides(), parameter.storage_offset());
}

}

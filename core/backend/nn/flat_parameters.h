#pragma once

#include "core/backend/kernels/kernels.h"
#include "core/tensor/tensor_data.h"

#include <array>
#include <cstdint>

namespace trainyard::backend {

// Parameters that the optimizer, and the ranks' sums, treat alike. Vectors are the biases and gains.
enum class ParameterGroup : std::uint8_t { TokenTable, Matrices, HeadMatrices, HeadVectors, Vectors };
inline constexpr std::array parameterGroups{ParameterGroup::TokenTable, ParameterGroup::Matrices,
                                            ParameterGroup::HeadMatrices, ParameterGroup::HeadVectors,
                                            ParameterGroup::Vectors};

// The room that each group takes, in elements.
class GroupSizes {
public:
    void add(ParameterGroup group, const Shape& shape);
    std::int64_t of(ParameterGroup group) const { return m_sizes.at(static_cast<std::size_t>(group)); }

private:
    std::array<std::int64_t, parameterGroups.size()> m_sizes{};
};

// All trainable parameters in one buffer, group after group, and their gradients in another with the same layout.
// So a GPU rounds, clips, updates and clears them all in a few operations. The gaps between them hold zeros.
class FlatParameters {
public:
    FlatParameters(const GroupSizes& sizes, at::Device device);

    // The group's next free place.
    Weight take(ParameterGroup group, const Shape& shape);
    const Weight& all() const { return m_all; }
    RowRange rangeOf(ParameterGroup group) const;

private:
    GroupSizes m_sizes;
    GroupSizes m_taken;
    Weight m_all;
};

// What lies where `parameter` does, in another buffer with the layout of FlatParameters.
at::Tensor samePlaceIn(const at::Tensor& buffer, const at::Tensor& parameter);

}

#pragma once

#include "core/backend/kernels/kernels.h"

#include <optional>

namespace trainyard::backend {

// LibTorch's flash attention over packed sequences of different lengths, with no padding.
class FlashAttention {
public:
    // Each is empty if the kernel cannot compute this attention.
    static std::optional<FlashAttention> of(const Projections& inputs, const AttentionLayout& layout,
                                            const DistanceBias& bias);
    static std::optional<FlashAttention> of(const Projections& inputs, const CausalLayout& layout);
    static bool runsOn(at::Device device);

    Attended forward(Dropout dropout) const;
    // If keys were gathered for segments, `kernels` add their gradients back.
    void backward(const Kernels& kernels, const at::Tensor& gradient, const Attended& attended, Dropout dropout,
                  const Projections& gradients) const;

private:
    // The queries, or the keys and values.
    struct Side {
        at::Tensor offsets;
        std::int64_t longest = 0;  // may be more than any sequence has
    };

    FlashAttention(const Projections& inputs, const AttentionShape& shape, Side queries, Side keys,
                   at::Tensor keyRows = {});
    static bool takes(const Projections& inputs, const AttentionShape& shape);

    Projections m_heads;  // each as [rows, heads, head width]
    Side m_queries;
    Side m_keys;
    at::Tensor m_keyRows;
    bool m_causal = false;
    std::optional<std::int64_t> m_reach;  // of a sliding window, to either side
};

}

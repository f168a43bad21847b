#pragma once

#include <ATen/core/Tensor.h>

#include <map>

namespace trainyard::backend {

// Copies of the weights in bfloat16. A whole buffer is rounded when one of its weights is first asked for, and again
// only after it has changed.
class RoundedWeights {
public:
    // Keeps a copy of the buffer that this weight lies in, should one be needed.
    void track(const at::Tensor& weight);
    void outdate(const at::Tensor& weight);
    void clear() { m_buffers.clear(); }
    // For any view of a tracked buffer. Other tensors are rounded on the spot.
    at::Tensor of(const at::Tensor& tensor);

private:
    struct Buffer {
        at::Tensor exact;
        at::Tensor rounded;
        bool current = false;
    };

    std::map<const void*, Buffer> m_buffers;  // by where they start
};

}

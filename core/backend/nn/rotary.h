#pragma once

#include "core/backend/nn/pass.h"

namespace trainyard::backend {

// By how much each pair of a head's elements turns from one position to the next, in float64.
at::Tensor rotaryFrequencies(std::int64_t headWidth, double base, const RotaryScaling& scaling, at::Device device);

// Rotary position embeddings, applied in place to one batch's queries or keys.
class Rotation {
public:
    // There is a position for each row.
    Rotation(const at::Tensor& positions, const at::Tensor& frequencies);

    void forward(const Pass& pass, const at::Tensor& rows) const { pass.kernels.rotate(rows, m_cosines, m_sines); }
    void backward(const Pass& pass, const at::Tensor& gradient) const {
        pass.kernels.rotate(gradient, m_cosines, m_sines.neg());
    }

private:
    at::Tensor m_cosines;
    at::Tensor m_sines;
};

}

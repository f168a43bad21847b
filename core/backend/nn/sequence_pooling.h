#pragma once

#include "core/backend/nn/module.h"

namespace trainyard::backend {

// For each mode, adds how much each output row counts to the pass's upload. Max has no such weights.
void stagePoolingWeights(Pass& pass, const std::vector<PoolingMode>& modes, Upload& upload);

// From a batch's output rows to a vector for each sequence: those of the staged modes, side by side. A sequence with no
// output rows gets zeros.
class SequencePooling final : public Module {
public:
    at::Tensor forward(Pass& pass, at::Tensor input) override;
    void backward(const Pass& pass, at::Tensor gradient, GradientSum& input) override;

private:
    at::Tensor m_sequences;  // the sequence of each output row
    // For each mode, how much each output row counts: one column, or with Max one for each of the input's.
    std::vector<at::Tensor> m_weights;
};

// The same batch with the output rows that these modes need. They choose among those that the batch names, or else
// among all tokens. First or Last alone needs one for each sequence, which spares the last layer the others.
Batch withPooledRows(Batch batch, const std::vector<PoolingMode>& modes);

}

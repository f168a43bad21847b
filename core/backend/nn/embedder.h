#pragma once

#include "core/backend/nn/encoder.h"
#include "core/backend/nn/model.h"

namespace trainyard::backend {

// The encoder with the layers that make a vector of each sequence. Its batches come from withPooledRows.
class Embedder final : public Model {
public:
    Embedder(ParameterStore& store, const LearnerSpec& spec, const EmbedderSpec& layers);

    at::Tensor forward(Pass& pass) override;
    // A batch above TrainingSpec::tokensAtOnce goes through in parts, with the gradients of its vectors cached.
    LearntBatch learn(Pass& pass, const LossSpec& loss, double share) override;

private:
    void stage(Pass& pass, Upload& upload) const;
    // Not normalized, which a loss on cosines has no use for.
    at::Tensor vectorsOf(Pass& pass) { return m_head.forward(pass, m_encoder.forward(pass)); }
    void backward(const Pass& pass, at::Tensor gradient);

    Encoder m_encoder;
    Sequential m_head;
    std::vector<PoolingMode> m_pooling;
    bool m_normalizes;
    std::int64_t m_tokensAtOnce;
};

}

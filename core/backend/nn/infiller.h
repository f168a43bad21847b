#pragma once

#include "core/backend/nn/encoder.h"
#include "core/backend/nn/heads.h"
#include "core/backend/nn/losses.h"
#include "core/backend/nn/model.h"

namespace trainyard::backend {

// The encoder with a masked-language head on its output rows.
class Infiller final : public Model {
public:
    Infiller(ParameterStore& store, const LearnerSpec& spec) : m_encoder(store, spec), m_head(store, spec) {}

    at::Tensor forward(Pass& pass) override { return m_head.logits(pass, encode(pass)); }
    LearntBatch learn(Pass& pass, const LossSpec& loss, double share) override;
    // One for each output row, with no smoothing.
    at::Tensor answerLosses(Pass& pass) override { return crossEntropy(pass, {}).value; }
    // Uploads the batch, and gives the encoder's output rows.
    at::Tensor encode(Pass& pass);

private:
    Loss crossEntropy(Pass& pass, const TokenLoss& settings);

    Encoder m_encoder;
    LanguageHead m_head;
};

}

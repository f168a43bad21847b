#pragma once

#include "core/backend/nn/encoder.h"
#include "core/backend/nn/heads.h"
#include "core/backend/nn/model.h"

namespace trainyard::backend {

// The encoder with a head that scores sequences or tokens.
class Classifier final : public Model {
public:
    Classifier(ParameterStore& store, const LearnerSpec& spec);

    at::Tensor forward(Pass& pass) override;
    LearntBatch learn(Pass& pass, const LossSpec& loss, double share) override;
    // For a row with windows, the mean of theirs.
    at::Tensor outputLayerInputs(Pass& pass);

private:
    at::Tensor vectorsOf(Pass& pass) { return m_head.transform.forward(pass, m_encoder.forward(pass)); }

    Encoder m_encoder;
    LabelLayers m_head;
    at::Tensor m_classWeights;
};

}

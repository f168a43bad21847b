#pragma once

#include "core/backend/nn/embeddings.h"
#include "core/backend/nn/relative_bias.h"

#include <memory>
#include <vector>

namespace trainyard::backend {

// From a batch's packed tokens to a vector in float32 for each of its output rows. The batch has to be uploaded.
class Encoder {
public:
    Encoder(ParameterStore& store, const LearnerSpec& spec);

    at::Tensor forward(Pass& pass);
    // Does nothing if the whole encoder is frozen.
    void backward(const Pass& pass, at::Tensor gradient);
    bool learns() const { return m_firstLearning < m_layers.size() || m_embeddings.learns(); }

private:
    struct Layer {
        std::size_t firstParameter = 0;
        std::unique_ptr<Module> module;
    };

    Embeddings m_embeddings;
    RelativeBias m_bias;
    std::vector<Layer> m_layers;      // the blocks, and after pre-norm blocks the final norm
    std::size_t m_firstLearning = 0;  // the backward pass needs no layer below this one
};

}

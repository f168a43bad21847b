#include "core/backend/nn/encoder.h"

#include "core/backend/nn/block.h"

#include <string>

namespace trainyard::backend {
namespace {

Builder blockBuilder(ParameterStore& store, const LearnerSpec& spec, std::int64_t index) {
    Builder builder{.store = store, .prefix = "layer." + std::to_string(index) + ".", .int8 = spec.compute.int8};
    if (const auto& training = spec.training; training && index >= training->frozenLayers) {
        builder.trainable = !training->lora;
        builder.lora = training->lora ? &*training->lora : nullptr;
    }
    return builder;
}

}

Encoder::Encoder(ParameterStore& store, const LearnerSpec& spec) : m_embeddings(store, spec), m_bias(store, spec) {
    const auto& encoder = spec.encoder;
    for (std::int64_t i = 0; i < encoder.layers; ++i)
        m_layers.push_back({store.all().size(), makeBlock(blockBuilder(store, spec, i), spec, i, m_bias)});
    if (encoder.block.normPlace == NormPlace::Pre) {
        const Builder builder{.store = store, .trainable = blockBuilder(store, spec, encoder.layers - 1).trainable};
        m_layers.push_back({store.all().size(), std::make_unique<Norm>(builder, "final_norm", encoder)});
    }
    if (m_embeddings.learns()) return;
    while (m_firstLearning < m_layers.size() && !m_layers[m_firstLearning].module->learns()) ++m_firstLearning;
}

at::Tensor Encoder::forward(Pass& pass) {
    const bool training = pass.keepForBackward;
    pass.keepForBackward = training && m_embeddings.learns();
    auto hidden = m_embeddings.forward(pass);
    m_bias.record(pass);
    for (std::size_t i = 0; i < m_layers.size(); ++i) {
        pass.keepForBackward = training && i >= m_firstLearning;
        hidden = m_layers[i].module->forward(pass, std::move(hidden));
    }
    pass.keepForBackward = training;
    return hidden.to(at::kFloat);
}

void Encoder::backward(const Pass& pass, at::Tensor gradient) {
    if (learns()) gradient = gradient.to(pass.activationType());
    for (auto i = m_layers.size(); i-- > m_firstLearning;) {
        GradientSum input(i > m_firstLearning || m_embeddings.learns());
        m_layers[i].module->backward(pass, std::move(gradient), input);
        gradient = input.take();
        if (pass.onGradientsComplete) pass.onGradientsComplete(m_layers[i].firstParameter);
    }
    if (m_embeddings.learns()) m_embeddings.backward(pass, gradient);
}

}

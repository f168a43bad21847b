#include "core/backend/nn/linear.h"

namespace trainyard::backend {

Linear::Linear(const Builder& builder, std::int64_t inputs, const std::vector<StackedPart>& parts)
    : m_name(builder.prefix) {
    std::vector<StackedPart> weights;
    std::vector<StackedPart> biases;
    for (const auto& [name, outputs] : parts) {
        m_name += (weights.empty() ? "" : "+") + name;
        weights.push_back({builder.prefix + name + ".weight", outputs});
        biases.push_back({builder.prefix + name + ".bias", outputs});
    }
    auto& store = builder.store;
    m_weight = store.addStacked(weights, {inputs}, Role::Matrix, builder.trainable);
    if (builder.linearBias) m_bias = store.addStacked(biases, {}, Role::Bias, builder.trainable);
    if (!builder.lora) return;

    const auto& lora = *builder.lora;
    m_adapterScale = lora.alpha / static_cast<double>(lora.rank);
    std::int64_t column = 0;
    for (const auto& [name, outputs] : parts) {
        if (lora.targets.contains(name))
            m_adapters.push_back(
                {.firstColumn = column,
                 .down =
                     store.add(builder.prefix + name + ".lora_A.weight", {lora.rank, inputs}, Role::AdapterDown, true),
                 .up = store.add(builder.prefix + name + ".lora_B.weight", {outputs, lora.rank}, Role::AdapterUp, true),
                 .dropout = DropoutLayer(lora.dropout, builder.rows)});
        column += outputs;
    }
}

at::Tensor Linear::forward(Pass& pass, at::Tensor input) {
    if (pass.summary) {
        std::vector weights{m_weight, m_bias};
        for (const auto& adapter : m_adapters) weights.insert(weights.end(), {adapter.down, adapter.up});
        pass.record(m_name, m_adapters.empty() ? "Linear" : "Linear+LoRA", input.sizes(), weights);
    }
    auto output = pass.multiply(input, m_weight.value.t(), {.bias = m_bias.value});
    for (auto& adapter : m_adapters) {
        const auto reduced = pass.multiply(adapter.dropout.forward(pass, input), adapter.down.value.t());
        pass.addProduct(adapter.columnsOf(output), reduced, adapter.up.value.t(), m_adapterScale);
        if (pass.keepForBackward) adapter.reduced = reduced;
    }
    if (pass.keepForBackward && learns()) m_input = std::move(input);
    return output;
}

void Linear::backward(const Pass& pass, at::Tensor gradient, GradientSum& input) {
    const auto saved = std::exchange(m_input, {});
    if (m_weight.trainable()) pass.addProduct(m_weight.gradient, gradient.t(), saved);
    if (m_bias.trainable()) pass.kernels.addColumnSums(m_bias.gradient, gradient);
    input.addProduct(pass, gradient, m_weight.value);

    for (auto& adapter : m_adapters) {
        const auto part = adapter.columnsOf(gradient);
        pass.addProduct(adapter.up.gradient, part.t(), std::exchange(adapter.reduced, {}), m_adapterScale);
        const auto reduced = pass.multiply(part, adapter.up.value, {.scale = m_adapterScale});
        pass.addProduct(adapter.down.gradient, reduced.t(), adapter.dropout.masked(pass, saved));
        if (input.needed()) adapter.dropout.backward(pass, pass.multiply(reduced, adapter.down.value), input);
    }
}

}

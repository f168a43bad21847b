#include "core/backend/nn/layers.h"

#include <utility>

namespace trainyard::backend {

Dropout Pass::nextDropoutFrom(double rate, std::int64_t firstIndex) {
    if (!dropoutKey) return {};
    Dropout dropout(rate, mixKey(*dropoutKey, dropoutSites++));
    dropout.offset += static_cast<std::uint32_t>(firstIndex);
    return dropout;
}

void Pass::record(const std::string& name, const std::string& type, at::IntArrayRef input,
                  const std::vector<Weight>& weights) const {
    if (!summary) return;
    auto& row = summary->emplace_back(LayerSummary{.name = name, .type = type, .input = input.vec()});
    for (const auto& weight : weights) {
        row.parameters += weight.value.numel();
        if (weight.trainable()) row.trainable += weight.value.numel();
    }
}

at::Tensor Pass::multiply(const at::Tensor& left, const at::Tensor& right, const Product& product) const {
    auto result = left.new_empty({left.size(0), right.size(1)});
    kernels.multiply(result, left, right, product, bfloat16);
    return result;
}

void Pass::addProduct(const at::Tensor& target, const at::Tensor& left, const at::Tensor& right, double scale) const {
    kernels.multiply(target, left, right, {.accumulates = true, .scale = scale}, bfloat16);
}

Linear::Linear(const Builder& builder, const std::vector<std::string>& parts, std::int64_t inputs, std::int64_t outputs)
    : m_name(builder.prefix), m_outputs(outputs) {
    std::vector<std::string> weights;
    std::vector<std::string> biases;
    for (const auto& part : parts) {
        m_name += (weights.empty() ? "" : "+") + part;
        weights.push_back(builder.prefix + part + ".weight");
        biases.push_back(builder.prefix + part + ".bias");
    }
    m_weight = builder.store.add(weights, {outputs, inputs}, Role::Matrix, builder.trainable);
    m_bias = builder.store.add(biases, {outputs}, Role::Bias, builder.trainable);
    if (!builder.lora) return;

    const auto rank = builder.lora->rank;
    m_adapterScale = builder.lora->alpha / static_cast<double>(rank);
    m_adapterDropout = builder.lora->dropout;
    for (std::int64_t i = 0; i < std::ssize(parts); ++i) {
        if (!builder.lora->targets.contains(parts[i])) continue;
        const auto name = builder.prefix + parts[i];
        m_adapters.push_back(
            {.firstColumn = i * outputs,
             .down = builder.store.add({name + ".lora_A.weight"}, {rank, inputs}, Role::AdapterDown, true),
             .up = builder.store.add({name + ".lora_B.weight"}, {outputs, rank}, Role::AdapterUp, true)});
    }
}

at::Tensor Linear::forward(Pass& pass, const at::Tensor& input) {
    if (pass.summary) {
        std::vector weights{m_weight, m_bias};
        for (const auto& adapter : m_adapters) weights.insert(weights.end(), {adapter.down, adapter.up});
        pass.record(m_name, m_adapters.empty() ? "Linear" : "Linear+LoRA", input.sizes(), weights);
    }
    auto output = pass.multiply(input, m_weight.value.t(), {.bias = m_bias.value});
    for (auto& adapter : m_adapters) {
        adapter.dropout = pass.nextDropout(m_adapterDropout, input);
        const auto reduced = pass.multiply(pass.kernels.dropout(input, adapter.dropout), adapter.down.value.t());
        pass.addProduct(output.narrow(1, adapter.firstColumn, m_outputs), reduced, adapter.up.value.t(),
                        m_adapterScale);
        if (pass.keepForBackward) adapter.reduced = reduced;
    }
    if (pass.keepForBackward && learns()) m_input = input;
    return output;
}

void Linear::backward(const Pass& pass, const at::Tensor& gradient, at::Tensor* inputGradient) {
    const auto input = std::exchange(m_input, {});
    if (m_weight.trainable()) {
        pass.addProduct(m_weight.gradient, gradient.t(), input);
        pass.kernels.addColumnSums(m_bias.gradient, gradient);
    }
    if (inputGradient && inputGradient->defined())
        pass.addProduct(*inputGradient, gradient, m_weight.value);
    else if (inputGradient)
        *inputGradient = pass.multiply(gradient, m_weight.value);

    for (auto& adapter : m_adapters) {
        const auto part = gradient.narrow(1, adapter.firstColumn, m_outputs);
        pass.addProduct(adapter.up.gradient, part.t(), std::exchange(adapter.reduced, {}), m_adapterScale);
        const auto reduced = pass.multiply(part, adapter.up.value, {.scale = m_adapterScale});
        pass.addProduct(adapter.down.gradient, reduced.t(), pass.kernels.dropout(input, adapter.dropout));
        if (inputGradient)
            inputGradient->add_(pass.kernels.dropout(pass.multiply(reduced, adapter.down.value), adapter.dropout));
    }
}

AddNorm::AddNorm(const Builder& builder, const std::string& name, const EncoderSpec& spec, double dropout)
    : m_name(builder.prefix + name),
      m_gain(builder.store.add({m_name + ".weight"}, {spec.width}, Role::Gain, builder.trainable)),
      m_shift(builder.store.add({m_name + ".bias"}, {spec.width}, Role::Bias, builder.trainable)),
      m_epsilon(spec.normEpsilon), m_rate(dropout) {}

at::Tensor AddNorm::forward(Pass& pass, at::Tensor input, const at::Tensor& residual) {
    pass.record(m_name, "LayerNorm", input.sizes(), {m_gain, m_shift});
    m_dropout = pass.nextDropout(m_rate, input);
    auto result = pass.kernels.addNorm(input, m_dropout, residual, m_gain, m_shift, m_epsilon);
    if (pass.keepForBackward) m_saved = {.normalized = result.normalized, .inverseDeviation = result.inverseDeviation};
    return result.output;
}

AddNorm::Gradients AddNorm::backward(const Pass& pass, at::Tensor gradient) {
    const auto sum = pass.kernels.normBackward(gradient, std::exchange(m_saved, {}), m_gain, m_shift);
    return {.input = pass.kernels.dropout(sum, m_dropout), .residual = sum};
}

}

#include "core/backend/nn/projection.h"

namespace trainyard::backend {
namespace {

// An adapter's narrow products wait for memory, so converting their factors to bfloat16 would gain nothing.
constexpr bool adaptersUseBfloat16 = false;

std::vector<StackedPart> renamed(std::vector<StackedPart> parts, const std::string& prefix, const std::string& suffix) {
    for (auto& part : parts) part.name.insert(0, prefix).append(suffix);
    return parts;
}

}

Projection::Projection(const Builder& builder, std::int64_t inputs, const std::vector<StackedPart>& parts)
    : m_name(builder.prefix), m_inputs(inputs) {
    auto& store = builder.store;
    const auto matrices = renamed(parts, builder.prefix, ".weight");
    const bool apart = builder.frozenMatrices && !builder.trainable;
    if (!apart) m_stacked = store.addStacked(matrices, {inputs}, Role::Matrix, builder.trainable);
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const auto& [name, outputs] = matrices[i];
        m_name += (i == 0 ? "" : "+") + parts[i].name;
        m_parts.push_back({.firstColumn = m_outputs,
                           .matrix = apart ? store.addFrozen(name, {outputs, inputs}, *builder.frozenMatrices).value
                                           : m_stacked.value.narrow(0, m_outputs, outputs)});
        m_outputs += outputs;
    }
    if (builder.linearBias)
        m_bias = store.addStacked(renamed(parts, builder.prefix, ".bias"), {}, Role::Bias, builder.trainable);
    if (builder.lora) addAdapters(builder, parts);
    if (builder.int8)
        m_rounded.emplace(int8Kernels().front(), m_stacked.value.const_data_ptr<float>(),
                          builder.linearBias ? m_bias.value.const_data_ptr<float>() : nullptr, m_outputs, inputs);
}

void Projection::addAdapters(const Builder& builder, const std::vector<StackedPart>& parts) {
    const auto& lora = *builder.lora;
    m_rank = lora.rank;
    m_adapterScale = lora.alpha / static_cast<double>(lora.rank);
    m_dropsInputs = lora.dropout > 0;
    std::vector<StackedPart> downs;
    for (const auto& part : parts)
        if (lora.adapts(part.name)) downs.push_back({builder.prefix + part.name + ".lora_A.weight", m_rank});
    if (downs.empty()) return;
    m_down = builder.store.addStacked(downs, {m_inputs}, Role::AdapterDown, builder.adaptersLearn);
    std::int64_t firstRank = 0;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        if (!lora.adapts(parts[i].name)) continue;
        const auto up = builder.store.add(builder.prefix + parts[i].name + ".lora_B.weight", {parts[i].rows, m_rank},
                                          Role::AdapterUp, builder.adaptersLearn);
        m_parts[i].adapter = {firstRank, up, DropoutLayer(lora.dropout, builder.rows)};
        firstRank += m_rank;
    }
}

void Projection::record(const Pass& pass, const at::Tensor& input) const {
    std::vector weights{m_stacked, m_bias, m_down};
    for (const auto& part : m_parts)
        if (part.adapter) weights.push_back(part.adapter->up);
    pass.record(m_name, m_down.value.defined() ? "Linear+LoRA" : "Linear", input.sizes(), weights);
}

at::Tensor Projection::reduce(Pass& pass, const at::Tensor& input) {
    if (!m_down.value.defined() || !pass.withAdapters) return {};
    auto reduced = input.new_empty({input.size(0), m_down.value.size(0)});
    const auto multiply = [&](const at::Tensor& target, const at::Tensor& left, const at::Tensor& down) {
        const ProductSum sum{{left, down, true}};
        pass.kernels.sumProducts(target, {&sum, 1}, {.scale = m_adapterScale},
                                 {adaptersUseBfloat16, pass.decodingStep});
    };
    // Each adapter drops other inputs, so with dropout they cannot share a product.
    const bool drops = m_dropsInputs && pass.dropoutKey;
    for (auto& [firstColumn, matrix, adapter] : m_parts) {
        if (!adapter) continue;
        const auto dropped = adapter->dropout.forward(pass, input);
        if (drops) multiply(ranksOf(*adapter, reduced, 1), dropped, ranksOf(*adapter, m_down.value, 0));
    }
    if (!drops) multiply(reduced, input, m_down.value);
    return reduced;
}

at::Tensor Projection::forward(Pass& pass, const at::Tensor& input) {
    if (pass.summary) record(pass, input);
    if (m_rounded) {
        auto output = input.new_empty({input.size(0), m_outputs});
        const auto rows = input.contiguous();
        m_rounded->multiply(rows.const_data_ptr<float>(), rows.size(0), output.data_ptr<float>());
        return output;
    }
    const auto reduced = reduce(pass, input);
    std::vector<ProductSum> sums;
    if (m_stacked.value.defined() && !reduced.defined()) {
        sums.push_back({{input, m_stacked.value, true}});
    } else {
        for (const auto& [firstColumn, matrix, adapter] : m_parts) {
            sums.push_back({{input, matrix, true}});
            if (adapter && reduced.defined())
                sums.back().push_back({ranksOf(*adapter, reduced, 1), adapter->up.value, true});
        }
    }
    auto output = input.new_empty({input.size(0), m_outputs});
    pass.kernels.sumProducts(output, sums, {.bias = m_bias.value}, pass.arithmetic());
    if (pass.keepForBackward) m_reduced = reduced;
    return output;
}

at::Tensor Projection::learnUpMatrices(const Pass& pass, const at::Tensor& gradient) {
    const auto reduced = std::exchange(m_reduced, {});
    auto ofReduced = reduced.new_empty(reduced.sizes());
    for (const auto& part : m_parts) {
        if (!part.adapter) continue;
        const auto& up = part.adapter->up;
        const auto own = part.columnsOf(gradient);
        pass.kernels.multiply(ranksOf(*part.adapter, ofReduced, 1), own, up.value, {.scale = m_adapterScale},
                              adaptersUseBfloat16);
        pass.kernels.multiply(up.gradient, own.t(), ranksOf(*part.adapter, reduced, 1), {.accumulates = true},
                              adaptersUseBfloat16);
    }
    return ofReduced;
}

void Projection::backward(const Pass& pass, const at::Tensor& gradient, const at::Tensor& input, GradientSum& ofInput) {
    if (m_stacked.trainable()) pass.addProduct(m_stacked.gradient, gradient.t(), input);
    if (m_bias.trainable()) pass.kernels.addColumnSums(m_bias.gradient, gradient);
    ProductSum sum;
    if (m_stacked.value.defined())
        sum.push_back({gradient, m_stacked.value});
    else
        for (const auto& part : m_parts) sum.push_back({part.columnsOf(gradient), part.matrix});
    if (!m_down.trainable()) {
        ofInput.addProducts(pass, sum, m_inputs);
        return;
    }

    const auto ofReduced = learnUpMatrices(pass, gradient);
    const auto learnDown = [&](const at::Tensor& target, const at::Tensor& own, const at::Tensor& dropped) {
        pass.kernels.multiply(target, own.t(), dropped, {.accumulates = true}, adaptersUseBfloat16);
    };
    if (!m_dropsInputs || !pass.dropoutKey) {
        learnDown(m_down.gradient, ofReduced, input);
        sum.push_back({ofReduced, m_down.value});
        ofInput.addProducts(pass, sum, m_inputs);
        return;
    }
    ofInput.addProducts(pass, sum, m_inputs);
    for (auto& [firstColumn, matrix, adapter] : m_parts) {
        if (!adapter) continue;
        const auto own = ranksOf(*adapter, ofReduced, 1);
        learnDown(ranksOf(*adapter, m_down.gradient, 0), own, adapter->dropout.masked(pass, input));
        if (ofInput.needed())
            adapter->dropout.backward(pass, pass.multiply(own, ranksOf(*adapter, m_down.value, 0)), ofInput);
    }
}

}

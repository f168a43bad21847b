#include "tests/backend/simulated_gpu/cuda_operations.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>

#include <cmath>

namespace trainyard::tests {
namespace {

using torch::jit::Stack;

// One sequence of a call of flash attention, in float32 and as [heads, rows, width].
class FlashSequence {
public:
    FlashSequence(const NamedArguments& given, std::int64_t sequence, std::int64_t seed)
        : m_queryRows(rowsOf(given, "q", sequence)), m_keyRows(rowsOf(given, "k", sequence)),
          m_group(given.at("query").toTensor().size(1) / given.at("key").toTensor().size(1)),
          m_query(ofQueries(given.at("query").toTensor())), m_key(ofKeys(given.at("key").toTensor())),
          m_value(ofKeys(given.at("value").toTensor())), m_scale(1 / std::sqrt(static_cast<double>(m_query.size(2)))) {
        const auto queries = m_query.size(1);
        const auto keys = m_key.size(1);
        TORCH_CHECK(given.at("max_q").toInt() > 1 || queries == 1 || m_group == 1, "Each sequence needs one query");
        // The last query is level with the last key.
        const auto after = at::arange(keys) - at::arange(keys - queries, keys).unsqueeze(1);
        const auto reach = [&](const char* side) { return given.at(side).toOptional<std::int64_t>().value_or(keys); };
        const auto hidden = after.lt(-reach("window_size_left")) |
                            after.gt(given.at("is_causal").toBool() ? 0 : reach("window_size_right"));
        m_probabilities = (m_query.matmul(m_key.mT()) * m_scale).masked_fill(hidden, -INFINITY).softmax(2);
        const double rate = given.at("dropout_p").toDouble();
        m_kept =
            at::rand(m_probabilities.sizes(), at::detail::createCPUGenerator(seed + sequence)).ge(rate) / (1 - rate);
    }

    at::Tensor context() const { return (m_probabilities * m_kept).matmul(m_value).transpose(0, 1); }

    // Of the queries, the keys and the values.
    std::array<at::Tensor, 3> gradients(const at::Tensor& ofAllContexts) const {
        const auto ofContext = ofQueries(ofAllContexts);
        const auto ofWeights = ofContext.matmul(m_value.mT()) * m_kept;
        const auto ofScores = m_probabilities * (ofWeights - (ofWeights * m_probabilities).sum(2, true)) * m_scale;
        const auto ofGroups = [&](const at::Tensor& heads) {
            return heads.unflatten(0, {heads.size(0) / m_group, m_group}).sum(1).transpose(0, 1);
        };
        return {ofScores.matmul(m_key).transpose(0, 1), ofGroups(ofScores.mT().matmul(m_query)),
                ofGroups((m_probabilities * m_kept).mT().matmul(ofContext))};
    }

private:
    using Rows = std::pair<std::int64_t, std::int64_t>;

    static Rows rowsOf(const NamedArguments& given, const std::string& side, std::int64_t sequence) {
        const auto* offsets = given.at("cum_seq_" + side).toTensor().const_data_ptr<std::int32_t>();
        TORCH_CHECK(offsets[sequence + 1] - offsets[sequence] <= given.at("max_" + side).toInt(), "max_", side);
        return {offsets[sequence], offsets[sequence + 1]};
    }
    static at::Tensor headsOf(const at::Tensor& packed, Rows rows) {
        TORCH_CHECK(packed.scalar_type() == at::kBFloat16 && packed.dim() == 3 && packed.stride(2) == 1 &&
                        packed.size(2) % 8 == 0 && packed.stride(0) % 8 == 0 && packed.storage_offset() % 8 == 0,
                    "Flash attention takes aligned heads in bfloat16");
        return packed.slice(0, rows.first, rows.second).transpose(0, 1).to(at::kFloat);
    }
    at::Tensor ofQueries(const at::Tensor& packed) const { return headsOf(packed, m_queryRows); }
    at::Tensor ofKeys(const at::Tensor& packed) const {
        return headsOf(packed, m_keyRows).repeat_interleave(m_group, 0);
    }

    Rows m_queryRows;
    Rows m_keyRows;
    std::int64_t m_group;
    at::Tensor m_query;
    at::Tensor m_key;
    at::Tensor m_value;
    double m_scale;
    at::Tensor m_probabilities;
    at::Tensor m_kept;
};

std::int64_t sequencesIn(const NamedArguments& given) { return given.at("cum_seq_q").toTensor().size(0) - 1; }

Stack flashForward(const NamedArguments& given) {
    const auto seed = at::randint(1 << 30, {}, at::kLong);
    std::vector<at::Tensor> contexts(sequencesIn(given));
    for (std::int64_t s = 0; s < std::ssize(contexts); ++s)
        contexts[s] = FlashSequence(given, s, seed.item<std::int64_t>()).context();
    const auto context = at::cat(contexts).to(at::kBFloat16);
    return {context, at::zeros({context.size(1), context.size(0)}), seed, at::zeros({}), at::zeros({0})};
}

Stack flashBackward(const NamedArguments& given) {
    TORCH_CHECK(at::globalContext().deterministicAlgorithms(), "On a GPU these gradients would differ from run to run");
    const auto seed = given.at("rng_state").toTensor().item<std::int64_t>();
    std::array<std::vector<at::Tensor>, 3> parts;
    for (std::int64_t s = 0; s < sequencesIn(given); ++s) {
        const auto own = FlashSequence(given, s, seed).gradients(given.at("grad_out").toTensor());
        for (std::size_t i = 0; i < own.size(); ++i) parts.at(i).push_back(own.at(i).to(at::kBFloat16));
    }
    return {at::cat(parts[0]), at::cat(parts[1]), at::cat(parts[2])};
}

// CUDA's norms take all tensors in one type, and keep their statistics in float32.
at::Tensor normArgument(const NamedArguments& given, const char* name) {
    if (given.at(name).isNone() || !given.at(name).toTensor().defined()) return {};
    const auto& tensor = given.at(name).toTensor();
    TORCH_CHECK(tensor.scalar_type() == given.at("input").toTensor().scalar_type(), name, " has another type");
    return tensor.to(at::kFloat);
}

at::Tensor typedAsInput(const NamedArguments& given, const at::Tensor& result) {
    return result.defined() ? result.to(given.at("input").toTensor().scalar_type()) : result;
}

Stack rmsNorm(const NamedArguments& given) {
    const auto input = normArgument(given, "input");
    const auto inverseDeviation = (input.square().mean(1, true) + given.at("eps").toDouble()).rsqrt();
    return {typedAsInput(given, input * inverseDeviation * normArgument(given, "weight")), inverseDeviation};
}

Stack rmsNormBackward(const NamedArguments& given) {
    const auto& inverseDeviation = given.at("rstd").toTensor();
    const auto normalized = normArgument(given, "input") * inverseDeviation;
    const auto gradient = normArgument(given, "grad_out");
    const auto scaled = gradient * normArgument(given, "weight");
    const auto ofInput = (scaled - normalized * (scaled * normalized).mean(1, true)) * inverseDeviation;
    const bool wantsGain = given.at("output_mask").toBoolList().get(1);
    return {typedAsInput(given, ofInput),
            wantsGain ? typedAsInput(given, (gradient * normalized).sum(0)) : at::Tensor()};
}

Stack layerNorm(const NamedArguments& given) {
    const auto [output, mean, inverseDeviation] =
        at::native_layer_norm(normArgument(given, "input"), given.at("normalized_shape").toIntVector(),
                              normArgument(given, "weight"), normArgument(given, "bias"), given.at("eps").toDouble());
    return {typedAsInput(given, output), mean, inverseDeviation};
}

Stack layerNormBackward(const NamedArguments& given) {
    const auto wanted = given.at("output_mask").toBoolList();
    const auto [ofInput, ofGain, ofShift] = at::native_layer_norm_backward(
        normArgument(given, "grad_out"), normArgument(given, "input"), given.at("normalized_shape").toIntVector(),
        given.at("mean").toTensor(), given.at("rstd").toTensor(), normArgument(given, "weight"),
        normArgument(given, "bias"), {wanted.get(0), wanted.get(1), wanted.get(2)});
    return {typedAsInput(given, ofInput), typedAsInput(given, ofGain), typedAsInput(given, ofShift)};
}

// CUDA's kernel picks how many elements a thread takes by their type and alignment, and that changes the mask.
Stack dropout(const NamedArguments& given) {
    const auto& input = given.at("input").toTensor();
    const double rate = given.at("p").toDouble();
    const auto skipped = input.element_size() + (input.is_contiguous() ? input.storage_offset() % 8 : 8);
    const auto mask = at::rand({skipped + input.numel()}).slice(0, skipped).view(input.sizes()).ge(rate);
    return {(input.to(at::kFloat) * mask / (1 - rate)).to(input.scalar_type()), mask};
}

// CUDA's kernel sums in float32 at least.
Stack sumsOfRows(const NamedArguments& given) {
    TORCH_CHECK(at::globalContext().deterministicAlgorithms(), "On a GPU these sums could differ from run to run");
    const auto& rows = given.at("grad_output").toTensor();
    const auto sums =
        at::zeros({given.at("num_weights").toInt(), rows.size(1)}, at::promote_types(rows.scalar_type(), at::kFloat));
    return {sums.index_add_(0, given.at("indices").toTensor(), rows.to(sums.scalar_type())).to(rows.scalar_type())};
}

}

const std::map<std::string, CudaOperation>& cudaOperations() {
    static const std::map<std::string, CudaOperation> operations{
        {"aten::_flash_attention_forward", flashForward},
        {"aten::_flash_attention_backward", flashBackward},
        {"aten::_fused_rms_norm", rmsNorm},
        {"aten::_fused_rms_norm_backward", rmsNormBackward},
        {"aten::native_layer_norm", layerNorm},
        {"aten::native_layer_norm_backward", layerNormBackward},
        {"aten::native_dropout", dropout},
        {"aten::embedding_dense_backward", sumsOfRows}};
    return operations;
}

}

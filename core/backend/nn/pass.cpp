#include "core/backend/nn/pass.h"

namespace trainyard::backend {

Pass Pass::over(const Batch& tokens) const {
    return {kernels,         tokens,     device,
            bfloat16,        dropoutKey, keepForBackward,
            summary,         cache,      onGradientsComplete,
            nextDropoutSite, ranks,      withAdapters,
            decodingStep};
}

void Pass::stage(Upload& upload) {
    tensors = std::make_shared<BatchTensors>();
    tensors->stageTokens(batch, upload);
    tensors->stageSequences(batch, upload);
}

void Pass::stage(const std::vector<CausalSegment>& segments, Upload& upload) {
    tensors = std::make_shared<BatchTensors>();
    tensors->stageTokens(batch, upload);
    tensors->stageSegments(segments, upload);
}

void Pass::upload() {
    Upload own(device);
    stage(own);
    own.send();
}

Dropout Pass::nextDropout(double rate, std::int64_t firstIndex) {
    if (!dropoutKey) return {};
    Dropout dropout(rate, mixKey(*dropoutKey, nextDropoutSite++));
    dropout.offset += static_cast<std::uint32_t>(firstIndex);
    return dropout;
}

std::int64_t Pass::rowsBefore(RowKind kind) const {
    if (kind == RowKind::Tokens) return batch.shard.tokensBefore;
    return kind == RowKind::Outputs ? batch.shard.outputsBefore : batch.shard.rowsBefore;
}

void Pass::record(const std::string& name, const std::string& type, at::IntArrayRef input,
                  const std::vector<Weight>& weights) const {
    if (!summary) return;
    auto& row = summary->emplace_back(LayerSummary{.name = name, .type = type, .input = input.vec()});
    for (const auto& weight : weights) {
        if (weight.value.defined()) row.parameters += weight.value.numel();
        if (weight.trainable()) row.trainable += weight.value.numel();
    }
}

at::Tensor Pass::multiply(const at::Tensor& left, const at::Tensor& right, const Product& product) const {
    auto result = left.new_empty({left.size(0), right.size(1)});
    kernels.multiply(result, left, right, product, bfloat16);
    return result;
}

at::Tensor Pass::project(const at::Tensor& input, const at::Tensor& matrix, const at::Tensor& bias) const {
    auto result = input.new_empty({input.size(0), matrix.size(0)});
    const ProductSum sum{{input, matrix, true}};
    kernels.sumProducts(result, {&sum, 1}, {.bias = bias}, arithmetic());
    return result;
}

void Pass::addProduct(const at::Tensor& target, const at::Tensor& left, const at::Tensor& right) const {
    kernels.multiply(target, left, right, {.accumulates = true}, bfloat16);
}

}

#include "tests/backend/reference_model.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>

namespace trainyard::tests {
namespace {

at::Tensor activate(const at::Tensor& input, Activation activation) {
    if (activation == Activation::Relu) return input.relu();
    if (activation == Activation::Tanh) return input.tanh();
    return at::gelu(input, activation == Activation::Gelu ? "none" : "tanh");
}

std::vector<float> valuesOf(const at::Tensor& tensor) {
    const auto floats = tensor.detach().to(at::kFloat).contiguous();
    return {floats.data_ptr<float>(), floats.data_ptr<float>() + floats.numel()};
}

// Who sees whom, written out cell by cell.
at::Tensor denseMask(const Infill& row, std::int64_t length) {
    const auto firstQuery = length - row.queries;
    auto mask = at::eye(length, at::kBool);
    for (std::int64_t i = 0; i < length; ++i) {
        const auto slot = i < firstQuery ? i : row.sourceLength + 1 + (i - firstQuery);
        for (std::int64_t j = 0; j < firstQuery; ++j)
            if (j < row.sourceLength || j < slot) mask[i][j] = true;
    }
    return mask;
}

struct Model {
    at::Tensor linear(const std::string& name, const at::Tensor& input) const {
        auto weight = tensors.at(name + ".weight");
        if (tensors.contains(name + ".lora_A.weight"))
            weight = weight + loraScale * tensors.at(name + ".lora_B.weight").mm(tensors.at(name + ".lora_A.weight"));
        return at::linear(input, weight, tensors.at(name + ".bias"));
    }

    at::Tensor norm(const std::string& name, const at::Tensor& input) const {
        return at::layer_norm(input, {spec.width}, tensors.at(name + ".weight"), tensors.at(name + ".bias"),
                              spec.normEpsilon);
    }

    at::Tensor encode(const at::Tensor& tokens, const at::Tensor& types, const at::Tensor& positions,
                      const std::optional<at::Tensor>& mask) const {
        const auto length = tokens.size(0);
        auto x = tensors.at("embeddings.token.weight").index_select(0, tokens) +
                 tensors.at("embeddings.position.weight").index_select(0, positions + spec.firstPosition);
        if (spec.tokenTypes > 0) x = x + tensors.at("embeddings.type.weight").index_select(0, types);
        if (spec.taskTypes > 0) x = x + tensors.at("embeddings.task.weight")[0];
        x = norm("embeddings.norm", x);
        for (std::int64_t i = 0; i < spec.layers; ++i) {
            const auto layer = "layer." + std::to_string(i) + ".";
            const auto heads = [&](const char* part) {
                return linear(layer + part, x).view({length, spec.heads, -1}).transpose(0, 1);
            };
            const auto context = at::scaled_dot_product_attention(heads("query"), heads("key"), heads("value"), mask);
            x = norm(layer + "attention_norm",
                     x + linear(layer + "attention_output", context.transpose(0, 1).reshape({length, -1})));
            x = norm(layer + "output_norm",
                     x + linear(layer + "output", activate(linear(layer + "intermediate", x), spec.activation)));
        }
        return x;
    }

    at::Tensor labelLogits(const HeadSpec& head, at::Tensor x) const {
        if (head.readout == Readout::MeanOfOutputs) x = x.size(0) > 0 ? x.mean(0, true) : x.sum(0, true);
        if (head.dense) x = activate(linear(head.name + ".dense", x), spec.headActivation);
        return linear(head.name + ".output", x);
    }

    at::Tensor tokenLogits(const at::Tensor& queries) const {
        const auto* output =
            tensors.contains("writer.output.weight") ? "writer.output.weight" : "embeddings.token.weight";
        return at::linear(norm("writer.norm", activate(linear("writer.dense", queries), spec.activation)),
                          tensors.at(output), tensors.at("writer.output.bias"));
    }

    EncoderSpec spec;
    double loraScale = 0;
    std::map<std::string, at::Tensor> tensors;
};

}

Reference referencePass(const LearnerSpec& spec, const TrainingSpec& training, const NamedTensors& weights,
                        const Batch& batch) {
    Model model{.spec = spec.encoder};
    if (training.lora) model.loraScale = training.lora->alpha / static_cast<double>(training.lora->rank);
    for (const auto& [name, tensor] : weights)
        model.tensors[name] = at::tensor(toFloats(tensor)).to(at::kDouble).view(tensor.shape).requires_grad_(true);

    std::vector<at::Tensor> rows;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const auto part = [&](const auto& ids) {
            return at::tensor(ids).slice(0, batch.offsets[row], batch.offsets[row + 1]);
        };
        const auto length = batch.lengthOf(row);
        if (!spec.infilling) {
            const auto encoded = model.encode(part(batch.tokens), part(batch.types), at::arange(length), {});
            const auto places =
                batch.outputOffsets.empty()
                    ? at::arange(1)
                    : at::tensor(batch.outputRows).slice(0, batch.outputOffsets[row], batch.outputOffsets[row + 1]) -
                          batch.offsets[row];
            rows.push_back(model.labelLogits(spec.head, encoded.index_select(0, places)));
            continue;
        }
        const auto encoded = model.encode(part(batch.tokens), part(batch.types), part(batch.positions),
                                          denseMask(batch.infills[row], length));
        rows.push_back(model.tokenLogits(encoded.slice(0, length - batch.infills[row].queries)));
    }
    const auto logits = at::cat(rows);
    const auto targets = spec.infilling ? at::one_hot(at::tensor(batch.answers), spec.encoder.vocabulary)
                                        : at::tensor(batch.targets).to(at::kDouble).view(logits.sizes());
    const double smoothing = training.loss.labelSmoothing;
    std::optional<at::Tensor> classWeights;
    if (!training.loss.classWeights.empty()) classWeights = at::tensor(training.loss.classWeights).to(at::kDouble);
    const auto loss =
        training.loss.kind == LossKind::SquaredError ? at::mse_loss(logits, targets)
        : training.loss.multiLabel
            ? at::binary_cross_entropy_with_logits(logits, targets * (1 - smoothing) + smoothing / 2, {}, classWeights)
            : at::cross_entropy_loss(logits, targets.argmax(1), classWeights, at::Reduction::Mean, -100, smoothing);
    loss.backward();

    Reference reference{.result = {.loss = loss.item<double>(), .logits = valuesOf(logits)}};
    for (const auto& [name, tensor] : model.tensors)
        reference.gradients[name] = makeTensor(tensor.sizes().vec(), valuesOf(tensor.grad()));
    return reference;
}

}

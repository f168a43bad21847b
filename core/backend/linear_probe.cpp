#include "core/backend/linear_probe.h"

#include "core/backend/nn/losses.h"
#include "core/backend/nn/parameters.h"
#include "core/backend/nn/window_pooling.h"
#include "core/backend/optim/lbfgs.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/linalg_inv.h>
#include <ATen/ops/tensor.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>
#include <cmath>

namespace trainyard {
namespace {

// Keeps the bias of a label with no rows finite, and is too weak to matter otherwise. A number's bias may be large.
constexpr double biasPenalty = 1e-3;

at::Tensor matrixOf(const std::vector<float>& values, std::int64_t columns) {
    return at::from_blob(const_cast<float*>(values.data()), {std::ssize(values) / columns, columns}, at::kFloat);
}

at::Tensor selectedRows(const std::vector<float>& values, std::int64_t columns, std::span<const std::int64_t> rows) {
    return matrixOf(values, columns).index_select(0, at::tensor(at::IntArrayRef(rows.data(), rows.size())));
}

// The vectors of some rows, and which of them belong together, as in LabelledVectors.
struct ProbeInputs {
    at::Tensor vectors;
    std::vector<std::int64_t> firstWindows;
};

ProbeInputs inputsOfRows(const LabelledVectors& data, std::span<const std::int64_t> rows) {
    if (data.firstWindows.empty()) return {.vectors = selectedRows(data.vectors, data.width, rows)};
    std::vector<std::int64_t> windows;
    std::vector<std::int64_t> firstWindows{0};
    for (const auto row : rows) {
        for (auto i = data.firstWindows[row]; i < data.firstWindows[row + 1]; ++i) windows.push_back(i);
        firstWindows.push_back(std::ssize(windows));
    }
    return {.vectors = selectedRows(data.vectors, data.width, windows), .firstWindows = std::move(firstWindows)};
}

at::Tensor matrixProduct(const at::Tensor& left, const at::Tensor& right) {
    static const auto kernels = backend::makeCpuKernels();
    const auto result = left.new_empty({left.size(0), right.size(1)});
    kernels->multiply(result, left, right, {}, false);
    return result;
}

// About the second derivative of a row's loss by one logit, near the optimum.
double typicalCurvature(const LossSpec& loss, const at::Tensor& truth) {
    if (loss.kind == LossKind::SquaredError) return 2;
    const double share = std::clamp(truth.mean().item<double>(), 1e-4, 0.5);
    return share * (1 - share) / 4;
}

std::vector<float> floatsOf(const at::Tensor& tensor) { return toFloats(backend::exportTensor(tensor)); }

}

LinearLayer fitLinearProbe(const LabelledVectors& data, std::span<const std::int64_t> rows,
                           const ProbeSettings& settings) {
    const c10::InferenceMode noAutograd;
    const auto width = data.width;
    const auto count = static_cast<double>(rows.size());
    const auto truth = selectedRows(data.targets, data.outputs, rows);
    auto given = inputsOfRows(data, rows);
    auto inputs = std::move(given.vectors);
    const auto vectors = static_cast<double>(inputs.size(0));
    const auto centre = inputs.mean(0);
    const double spread = std::max(1e-6, std::sqrt(inputs.sub_(centre).square().sum().item<double>() / vectors));
    // The bias is the weight of one more input, which is always 1.
    inputs = at::cat({inputs.div_(spread), inputs.new_ones({inputs.size(0), 1})}, 1);
    const auto penalties = inputs.new_full({width + 1}, settings.penalty / count);
    penalties[width].fill_(settings.loss.kind == LossKind::SquaredError ? 0 : biasPenalty / count);

    // The mean loss of a multi-label task is over cells, and here it is over rows.
    const double perRow = settings.loss.multiLabel ? static_cast<double>(data.outputs) : 1;
    backend::WindowPooler pooler(given.firstWindows, WindowPooling::Mean);
    const auto objective = [&](const at::Tensor& weights) -> backend::ValueAndGradient {
        if (settings.onEvaluation) settings.onEvaluation();
        const auto loss = backend::meanLoss(settings.loss, pooler.forward(matrixProduct(inputs, weights.t())), truth);
        const auto pull = weights.mul(penalties);
        return {.value = perRow * loss.value.item<double>() + pull.mul(weights).sum().item<double>() / 2,
                .gradient = matrixProduct(pooler.backward(loss.gradient).t(), inputs).mul_(perRow).add_(pull)};
    };
    // An encoder's vectors vary far more in some directions than in others, which would take many more iterations.
    const auto hessian =
        matrixProduct(inputs.t(), inputs).mul_(typicalCurvature(settings.loss, truth) / vectors).add_(penalties.diag());
    const auto inverse = at::linalg_inv(hessian.to(at::kDouble)).to(at::kFloat).contiguous();

    auto weights = inputs.new_zeros({data.outputs, width + 1});
    if (const auto& start = settings.start; !start.weight.empty()) {
        const auto weight = matrixOf(start.weight, width);
        weights = at::cat({weight.mul(spread), matrixOf(start.bias, 1).add(weight.mul(centre).sum(1, true))}, 1);
    }
    const auto precondition = [&](const at::Tensor& gradient) { return matrixProduct(gradient, inverse); };
    // With all weights at zero no window is the largest, so the fit for their mean shows the way.
    const bool hasWindows = !given.firstWindows.empty();
    if (hasWindows && settings.start.weight.empty()) weights = backend::minimize(objective, precondition, weights);
    if (hasWindows) pooler = backend::WindowPooler(given.firstWindows, WindowPooling::Max);
    weights = backend::minimize(objective, precondition, weights);

    const auto weight = weights.narrow(1, 0, width).div(spread);
    return {.weight = floatsOf(weight), .bias = floatsOf(weights.select(1, width).sub(weight.mul(centre).sum(1)))};
}

std::vector<float> logitsOf(const LinearLayer& layer, const LabelledVectors& data, std::span<const std::int64_t> rows) {
    if (rows.empty()) return {};
    const c10::InferenceMode noAutograd;
    const auto inputs = inputsOfRows(data, rows);
    const auto logits =
        matrixProduct(inputs.vectors, matrixOf(layer.weight, data.width).t()).add_(matrixOf(layer.bias, data.outputs));
    return floatsOf(backend::WindowPooler(inputs.firstWindows, WindowPooling::Max).forward(logits));
}

double lossOf(const std::vector<float>& logits, const LabelledVectors& data, std::span<const std::int64_t> rows,
              const LossSpec& loss) {
    const c10::InferenceMode noAutograd;
    return backend::meanLoss(loss, matrixOf(logits, data.outputs), selectedRows(data.targets, data.outputs, rows))
        .value.item<double>();
}

}

#include "core/train/training_spec.h"

#include <format>

namespace trainyard {
namespace {

OptimizerSpec optimizerSpecFor(const OptimizerConfig& optimizer) {
    static const std::map<std::string, OptimizerKind> kinds{
        {"adamw", OptimizerKind::AdamW}, {"bertadam", OptimizerKind::BertAdam}, {"sgd", OptimizerKind::Sgd}};
    const auto kind = kinds.at(optimizer.type);
    return {.kind = kind,
            .beta1 = optimizer.beta1,
            .beta2 = optimizer.beta2,
            .epsilon = optimizer.epsilon.value_or(kind == OptimizerKind::BertAdam ? 1e-6 : 1e-8),
            .momentum = optimizer.momentum,
            .weightDecay = optimizer.weightDecay,
            .maxGradientNorm = optimizer.maxGradNorm,
            .headRateFactor = optimizer.headLr ? *optimizer.headLr / optimizer.lr : 1};
}

}

TrainingSpec trainingSpecFor(const Config& config, const EncoderSpec& encoder) {
    const auto& model = config.model;
    const auto most = encoder.layers - (model.lora.enabled ? 1 : 0);
    if (model.freezeLayers > most)
        throw config.errorAt("model.freeze_layers",
                             std::format("model.freeze_layers is {}, and the model has {}{}", model.freezeLayers,
                                         countOf(encoder.layers, "layer"),
                                         model.lora.enabled ? ", of which LoRA needs one" : ""),
                             std::format("Use {} or fewer", most));
    TrainingSpec spec{.optimizer = optimizerSpecFor(config.optimizer),
                      .freezeEmbeddings = model.freezeEmbeddings || model.freezeLayers > 0,
                      .frozenLayers = model.freezeLayers};
    if (const auto& lora = model.lora; lora.enabled)
        spec.lora = {lora.rank, lora.alpha, lora.dropout, {lora.targets.begin(), lora.targets.end()}};
    return spec;
}

}

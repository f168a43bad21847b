#pragma once

#include "tests/backend/random_batch.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>

namespace trainyard::tests {

inline void require(bool condition, const std::string& what) {
    if (!condition) throw std::runtime_error(what);
}

// The tolerance is relative to the largest expected value.
inline void requireClose(const std::vector<float>& actual, const std::vector<float>& expected, double tolerance,
                         const std::string& what) {
    require(actual.size() == expected.size(), what + " has the wrong size");
    float largest = 0;
    for (const float value : expected) largest = std::max(largest, std::fabs(value));
    for (std::size_t i = 0; i < actual.size(); ++i)
        if (!(std::fabs(actual[i] - expected[i]) <= tolerance * (largest + 0.01)))
            require(false, what + " is " + std::to_string(actual[i]) + ", not " + std::to_string(expected[i]));
}

inline void requireClose(const NamedTensors& actual, const NamedTensors& expected, double tolerance) {
    require(!expected.empty(), "there are no tensors to compare");
    for (const auto& [name, tensor] : expected) {
        require(actual.contains(name), name + " is missing");
        requireClose(toFloats(actual.at(name)), toFloats(tensor), tolerance, name);
    }
    for (const auto& [name, tensor] : actual) require(expected.contains(name), name + " should not be there");
}

inline void requireRefusal(const std::function<void()>& work, const std::string& expected) {
    try {
        work();
    } catch (const std::invalid_argument& error) {
        require(std::string(error.what()).find(expected) != std::string::npos,
                std::string("the error is: ") + error.what());
        return;
    }
    require(false, "there is no error about " + expected);
}

inline NamedTensors copyOf(NamedTensors tensors) {
    for (auto& [name, tensor] : tensors) tensor = makeTensor(tensor.shape, toFloats(tensor));
    return tensors;
}

// No tensor starts at zero or one, where a wrong term of a gradient would have no effect.
inline std::optional<TensorData> randomWeights(const ParameterInfo& parameter) {
    std::seed_seq seed(parameter.name.begin(), parameter.name.end());
    std::mt19937 random(seed);
    std::normal_distribution<float> normal(parameter.name.ends_with("norm.weight") ? 1 : 0, 0.2F);
    std::vector<float> values(elementCount(parameter.shape));
    for (auto& value : values) value = normal(random);
    return makeTensor(parameter.shape, std::move(values));
}

struct Case {
    EncoderSpec encoder{.vocabulary = 300,
                        .width = 48,
                        .layers = 3,
                        .heads = 2,
                        .intermediate = 70,
                        .positions = 40,
                        .tokenTypes = 2,
                        .hiddenDropout = 0,
                        .attentionDropout = 0,
                        .attentionOutputDropout = 0,
                        .headDropout = 0};
    TrainingSpec training;
    ComputeSpec compute{.threads = 2};
    std::optional<InfillSpec> infilling;
    HeadSpec head;
    std::int64_t labels = 4;
    bool namesOutputs = false;
    std::optional<EmbedderSpec> embedder;

    LearnerSpec spec() const {
        return {.encoder = encoder,
                .labels = labels,
                .training = training,
                .compute = compute,
                .infilling = infilling,
                .head = head,
                .embedder = embedder};
    }
    std::unique_ptr<Learner> learner() const { return makeLearner(spec(), randomWeights); }
    Batch batch(unsigned seed = 1) const {
        if (encoder.isDecoder()) return randomChatBatch(spec(), 5, {7, 3, 33, 16, 4, 17}, seed);
        if (embedder) return randomTupleBatch(spec(), seed);
        if (infilling) return randomInfillBatch(spec(), {{5, 3}, {2, 1}, {19, 17}, {3, 8}}, seed);
        const auto batch = randomBatch(spec(), {5, 1, 33, 16, 2, 17}, seed);
        return namesOutputs ? withRandomOutputs(batch, spec(), seed) : batch;
    }

    Case withTokenHead() const {
        Case changed = *this;
        changed.head = {.name = "token_head", .dense = false};
        changed.namesOutputs = true;
        return changed;
    }

    Case withMeanReadout() const {
        Case changed = *this;
        changed.head.readout = Readout::MeanOfOutputs;
        changed.namesOutputs = true;
        return changed;
    }

    Case withMeanOfTokens() const {
        Case changed = *this;
        changed.head = {.dense = false, .readout = Readout::MeanOfTokens};
        return changed;
    }

    Case withSquaredError() const {
        Case changed = *this;
        changed.labels = 1;
        changed.training.loss = {.kind = LossKind::SquaredError};
        return changed;
    }

    Case asEmbedder(const EmbedderSpec& layers, LossKind loss = LossKind::InBatchNegatives) const {
        Case changed = *this;
        changed.embedder = layers;
        changed.training.loss = {.kind = loss};
        return changed;
    }

    Case withLora(double dropout) const {
        Case changed = *this;
        changed.training.lora = {
            4, 6, dropout, {"query", "value", "attention_output", "gate", "intermediate", "output"}};
        return changed;
    }

    // Every option of BlockSpec away from its default.
    Case withAllBlockOptions() const {
        Case changed = *this;
        changed.encoder.heads = 6;
        changed.encoder.activation = Activation::Silu;
        changed.encoder.block = {.norm = NormKind::RmsNorm,
                                 .normPlace = NormPlace::Pre,
                                 .positions = PositionKind::Rotary,
                                 .rotaryBase = 100,
                                 .keyValueHeads = 2,
                                 .mlp = MlpKind::Gated,
                                 .bias = false,
                                 .slidingWindow = 5};
        return changed;
    }

    // With its head for sequences, which pools by the mean.
    Case asModernBert() const {
        Case changed = *this;
        auto& e = changed.encoder;
        e.tokenTypes = 0;
        e.headActivation = Activation::Gelu;
        e.headNorm = true;
        e.headDenseBias = false;
        e.block = {.normPlace = NormPlace::Pre,
                   .positions = PositionKind::Rotary,
                   .rotaryBase = 1000,
                   .mlp = MlpKind::Gated,
                   .bias = false,
                   .slidingWindow = 5,
                   .jointQueryKeyValue = true,
                   .globalLayers = {true, false, false},
                   .localRotaryBase = 20,
                   .firstAttentionNorm = false,
                   .jointGate = true};
        if (!infilling) changed.head = {.readout = Readout::MeanOfTokens};
        return changed;
    }

    Case asMpnet() const {
        Case changed = *this;
        changed.encoder.tokenTypes = 0;
        changed.encoder.firstPosition = 2;
        changed.encoder.block = {.relativeBuckets = 8, .relativeDistance = 12};
        return changed;
    }

    Case asLlama() const {
        Case changed = withAllBlockOptions();
        changed.encoder.tokenTypes = changed.encoder.block.slidingWindow = 0;
        changed.encoder.positions = 2048;
        changed.encoder.block.causal = true;
        return changed;
    }

    Case asGpt2() const {
        Case changed = *this;
        changed.encoder.tokenTypes = 0;
        changed.encoder.activation = Activation::GeluTanh;
        changed.encoder.block = {.normPlace = NormPlace::Pre, .causal = true, .jointQueryKeyValue = true};
        return changed;
    }

    Case withDropout() const {
        Case changed = *this;
        auto& e = changed.encoder;
        e.hiddenDropout = e.attentionDropout = e.attentionOutputDropout = e.headDropout = e.headInputDropout = 0.2;
        e.embeddingDropout = 0.2;
        if (e.block.jointGate) e.activationDropout = 0.2;
        return changed;
    }

    // On a GPU, what is dropped depends on how a batch is cut. So there its parts add up only without dropout.
    bool dropsByIndex() const { return compute.device == "cpu"; }
    Case withDropoutByIndex() const { return dropsByIndex() ? withDropout() : *this; }
    Case withLoraDroppingByIndex() const { return withLora(dropsByIndex() ? 0.2 : 0); }
};

using Checks = std::vector<std::pair<std::string, std::function<void()>>>;

void matchesAutograd(const Case& given, double tolerance = 1e-4);
void everyVariantMatchesAutograd(const Case& base);
void dropoutGradientMatchesFiniteDifference(const Case& given);
// One small model for each way through the backend, by name.
std::vector<std::pair<std::string, Case>> everyKindOfModel(const ComputeSpec& compute);
// Each adds its checks for one way of computing, under that way's name.
void addAttentionChecks(Checks& checks, const std::string& way, const ComputeSpec& compute);
void addBlockChecks(Checks& checks, const std::string& way, const ComputeSpec& compute);
void addDecoderChecks(Checks& checks, const std::string& way, const ComputeSpec& compute);
void addEmbedderChecks(Checks& checks, const std::string& way, const ComputeSpec& compute);
void addHeadChecks(Checks& checks, const std::string& way, const ComputeSpec& compute);
void addInfillingChecks(Checks& checks, const std::string& way, const ComputeSpec& compute);
void addMemoryChecks(Checks& checks, const std::string& way, const ComputeSpec& compute);
void addWindowChecks(Checks& checks, const std::string& way, const ComputeSpec& compute);
void addRankChecks(Checks& checks, const std::string& way, const ComputeSpec& compute);
// All that a GPU has to pass, whether it is a real one or the simulated one.
void addGpuChecks(Checks& checks, const std::string& way);
void addStepCountChecks(Checks& checks);
void addInt8Checks(Checks& checks);
void addStoredMatrixChecks(Checks& checks);

}

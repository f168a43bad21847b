#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace trainyard {

enum class Activation { Gelu, GeluTanh, Relu, Tanh };

// A post-norm transformer encoder with a classification head. The families differ only in these values.
struct EncoderSpec {
    std::int64_t vocabulary = 0;
    std::int64_t width = 0;
    std::int64_t layers = 0;
    std::int64_t heads = 0;
    std::int64_t intermediate = 0;
    std::int64_t positions = 0;
    std::int64_t firstPosition = 0;  // RoBERTa counts from past its padding id
    std::int64_t tokenTypes = 0;
    std::int64_t taskTypes = 0;  // ERNIE 3 adds row 0 of one more table
    Activation activation = Activation::Gelu;
    Activation headActivation = Activation::Tanh;
    double normEpsilon = 1e-12;
    double hiddenDropout = 0.1;
    double attentionDropout = 0.1;
    double attentionOutputDropout = 0.1;
    double headInputDropout = 0;
    double headDropout = 0.1;
    double initialDeviation = 0.02;
};

struct LoraSpec {
    std::int64_t rank = 8;
    double alpha = 16;
    double dropout = 0;
    std::set<std::string> targets;  // of query, key, value, attention_output, intermediate, output
};

struct LossSpec {
    bool multiLabel = false;
    double labelSmoothing = 0;
    std::vector<float> classWeights;  // empty for none; with multiLabel they weigh the positive cells
};

enum class OptimizerKind { AdamW, BertAdam, Sgd };

struct OptimizerSpec {
    OptimizerKind kind = OptimizerKind::AdamW;
    double beta1 = 0.9;
    double beta2 = 0.999;
    double epsilon = 1e-8;
    double momentum = 0;
    double weightDecay = 0;
    double maxGradientNorm = 0;  // 0 turns clipping off
};

struct TrainingSpec {
    LossSpec loss;
    OptimizerSpec optimizer;
    std::optional<LoraSpec> lora;
    bool freezeEmbeddings = false;
    std::int64_t frozenLayers = 0;  // counted from the bottom
};

struct ComputeSpec {
    std::string device = "cpu";  // cpu or cuda:N
    bool bfloat16 = false;       // for matrix products; all else stays in float32
    int threads = 1;
    bool fusedKernels = true;  // false runs the plain ATen form on the CPU too
};

struct InfillSpec {
    std::int64_t maskToken = 0;
    std::int64_t targetType = 1;
    bool tiedOutput = true;
};

struct LearnerSpec {
    EncoderSpec encoder;
    std::int64_t labels = 0;
    std::optional<TrainingSpec> training;  // empty for a model that only predicts
    ComputeSpec compute;
    std::uint64_t seed = 0;
    std::optional<InfillSpec> infilling;  // a head that writes, in place of one for `labels`
};

}

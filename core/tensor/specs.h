#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace trainyard {

enum class Activation { Gelu, GeluTanh, Relu, Tanh, Silu };

enum class NormKind { LayerNorm, RmsNorm };
// Post normalizes each residual sum. Pre normalizes each sublayer's input, and the last block's output.
enum class NormPlace { Post, Pre };
// Rotary positions pair the two halves of a head, as transformers does.
enum class PositionKind { Learned, Rotary };
// Gated is output(activation(gate(x)) * intermediate(x)).
enum class MlpKind { Plain, Gated };

// How a transformer block is built. The defaults are BERT's.
struct BlockSpec {
    NormKind norm = NormKind::LayerNorm;
    NormPlace normPlace = NormPlace::Post;
    PositionKind positions = PositionKind::Learned;
    double rotaryBase = 10'000;
    std::int64_t keyValueHeads = 0;  // 0 for as many as there are query heads
    MlpKind mlp = MlpKind::Plain;
    bool bias = true;                // in the projections and the norms
    std::int64_t slidingWindow = 0;  // a token sees only those fewer than this many positions away; 0 for no limit
};

// A transformer's sizes, blocks and dropout rates. The families differ only in these values.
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
    BlockSpec block;
    bool linearHeadUsesHiddenDropout = false;  // in place of headDropout, as DistilBERT's token classifier does
};

struct LoraSpec {
    std::int64_t rank = 8;
    double alpha = 16;
    double dropout = 0;
    std::set<std::string> targets;  // of query, key, value, attention_output, gate, intermediate, output
};

// SquaredError is PyTorch's MSELoss, and uses none of LossSpec's other members.
enum class LossKind { CrossEntropy, SquaredError };

struct LossSpec {
    bool multiLabel = false;
    double labelSmoothing = 0;
    std::vector<float> classWeights;  // empty for none; with multiLabel they weigh the positive cells
    LossKind kind = LossKind::CrossEntropy;
    double contrastiveWeight = 0;  // of a supervised contrastive loss on the output layer's inputs; not reported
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
    double headRateFactor = 1;   // multiplies the learning rate of the head's tensors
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

// What a head reads of a batch.
enum class Readout {
    EachOutput,
    MeanOfOutputs,  // of each sequence; zero if it has none
    MeanOfTokens,   // of each sequence, whatever the batch's output rows, then normalized to mean 0 and variance 1
};

struct HeadSpec {
    std::string name = "head";  // its tensors are NAME.dense.* and NAME.output.*
    bool dense = true;          // whether a dense layer and an activation come before the output layer
    Readout readout = Readout::EachOutput;
};

struct LearnerSpec {
    EncoderSpec encoder;
    std::int64_t labels = 0;
    std::optional<TrainingSpec> training;  // empty for a model that only predicts
    ComputeSpec compute;
    std::uint64_t seed = 0;
    std::optional<InfillSpec> infilling;  // a masked-language head, in place of `head`
    HeadSpec head;                        // with `labels` outputs
};

}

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

// Llama 3's slowing of the long rotary waves. A factor of 1 changes nothing.
struct RotaryScaling {
    double factor = 1;
    double lowFrequencyFactor = 1;
    double highFrequencyFactor = 4;
    std::int64_t originalPositions = 8192;
};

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
    bool causal = false;             // a token sees only itself and those before it, as in a decoder
    std::int64_t headWidth = 0;      // 0 for the width divided by the heads
    bool queryKeyNorm = false;       // each query and key head is normalized before it is rotated, as in Qwen3
    // Some projections may have biases even if `bias` is off, as Qwen2's queries, keys and values do.
    bool queryKeyValueBias = false;
    bool attentionOutputBias = false;
    bool mlpBias = false;
    // Query, key and value are one module, query_key_value, as in GPT-2. It gets one adapter if LoRA targets any.
    bool jointQueryKeyValue = false;
    RotaryScaling rotaryScaling;
    // In an encoder, the layers that ignore slidingWindow, as every third does in ModernBERT. Empty for none.
    std::vector<bool> globalLayers;
    double localRotaryBase = 0;  // in the layers that have a sliding window; 0 for rotaryBase
    // Without it the first pre-norm block has no attention_norm, since the embeddings' norm comes just before.
    bool firstAttentionNorm = true;
    // The gate and the intermediate projection are one module, gate_intermediate, with the gate first. It gets one
    // adapter if LoRA targets either.
    bool jointGate = false;
    // Every layer adds to a head's scores a learnt number for the bucket of the key's distance from the query, as in
    // MPNet. The layers share one table, relative_bias.weight, of [buckets, heads]. 0 for none.
    std::int64_t relativeBuckets = 0;
    std::int64_t relativeDistance = 128;  // from which on all distances in a direction share a bucket
    bool normBias = false;                // LayerNorm has a shift even if `bias` is off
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
    bool tiedOutput = true;       // a decoder's logits come from its token table, and not from lm_head.weight
    double embeddingDropout = 0;  // a decoder's; an encoder uses hiddenDropout
    // As an input, this token gives its row of the table no gradient, as with PyTorch's padding_idx.
    std::optional<std::int64_t> paddingToken;
    std::optional<double> encoderEmbeddingDropout;  // in place of hiddenDropout
    // Whether a head's dense layer and activation are followed by a norm, NAME.norm, as in ModernBERT. The
    // masked-language head, which always has one, then uses headActivation too.
    bool headNorm = false;
    bool headDenseBias = true;
    double activationDropout = 0;                // in an encoder's MLP, before its output projection
    std::optional<Activation> writerActivation;  // the masked-language head's, if it is fixed, as in MPNet

    // A decoder predicts each next token. Its embeddings have no norm, and it takes no other head.
    bool isDecoder() const { return block.causal; }
    std::int64_t headWidth() const { return block.headWidth > 0 ? block.headWidth : width / heads; }
    Activation languageHeadActivation() const {
        return writerActivation.value_or(headNorm ? headActivation : activation);
    }
    std::int64_t keyValueHeads() const { return block.keyValueHeads > 0 ? block.keyValueHeads : heads; }
};

struct LoraSpec {
    std::int64_t rank = 8;
    double alpha = 16;
    double dropout = 0;
    std::set<std::string> targets;  // of query, key, value, attention_output, gate, intermediate, output

    bool adapts(const std::string& projection) const {
        if (projection == "gate_intermediate") return targets.contains("gate") || targets.contains("intermediate");
        if (projection != "query_key_value") return targets.contains(projection);
        return targets.contains("query") || targets.contains("key") || targets.contains("value");
    }
};

// SquaredError is PyTorch's MSELoss, and uses none of LossSpec's other members.
// Preference is DPO's, for a decoder with LoRA and a batch with forks. It uses only preferenceBeta, and no dropout.
// The last two are for an embedder and a batch with tuples, and use only similarityScale and matryoshkaSizes. They are
// sentence-transformers' MultipleNegativesRankingLoss and CoSENTLoss.
enum class LossKind { CrossEntropy, SquaredError, Preference, InBatchNegatives, CoSent };

struct LossSpec {
    bool multiLabel = false;
    double labelSmoothing = 0;
    std::vector<float> classWeights;  // empty for none; with multiLabel they weigh the positive cells
    LossKind kind = LossKind::CrossEntropy;
    double contrastiveWeight = 0;  // of a supervised contrastive loss on the output layer's inputs; not reported
    double preferenceBeta = 0.1;
    double similarityScale = 20;  // multiplies the cosines
    // The loss is summed over the vectors cut to each of these sizes. Empty for the whole vectors alone.
    std::vector<std::int64_t> matryoshkaSizes;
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
    // Keeps only each block's input, and runs the block again for its gradients. The results are the same.
    bool recomputeActivations = false;
    // An embedder keeps the activations of about this many tokens. A larger batch goes through twice, in parts: for its
    // vectors, and then with their cached gradients. The results are the same.
    std::int64_t tokensAtOnce = 4096;
};

struct ComputeSpec {
    std::string device = "cpu";  // cpu or cuda:N
    bool bfloat16 = false;       // for matrix products; all else stays in float32
    int threads = 1;
    bool fusedKernels = true;  // false runs the plain ATen form on the CPU too
    // For an encoder that only predicts, on the CPU: the blocks' matrix products round both factors to 8 bits.
    bool int8 = false;
};

struct InfillSpec {
    std::int64_t maskToken = 0;
    std::int64_t targetType = 1;
    bool tiedOutput = true;
    bool outputBias = true;
};

// What a head reads of a batch.
enum class Readout {
    EachOutput,
    MeanOfOutputs,  // of each sequence; zero if it has none
    // Of each sequence, whatever the batch's output rows. With no dense layer, it is then normalized to mean 0 and
    // variance 1, in place of dropout.
    MeanOfTokens,
};

struct HeadSpec {
    std::string name = "head";  // its tensors are NAME.dense.* and NAME.output.*
    bool dense = true;          // whether a dense layer and an activation come before the output layer
    Readout readout = Readout::EachOutput;
    // The mean is what attention with no queries or keys gives the first token: each head's share of a vector is
    // weighted by the softmax of that head's relative bias. A stored pooling layer cannot escape that bias.
    bool weighsByRelativeBias = false;
};

// How a sequence's output rows become one vector, as in sentence-transformers' Pooling.
enum class PoolingMode { First, Max, Mean, MeanSqrtLength, WeightedMean, Last };

struct DenseSpec {
    std::int64_t outputs = 0;
    bool bias = true;
    std::optional<Activation> activation;
};

// What turns the encoder's outputs into a vector for each sequence, in this order.
struct EmbedderSpec {
    std::vector<PoolingMode> pooling{PoolingMode::Mean};  // their vectors stand side by side
    std::vector<DenseSpec> dense;                         // the tensors of each are embedder.dense.N.*
    bool normalized = true;                               // to length 1

    std::int64_t size(std::int64_t width) const {
        return dense.empty() ? width * static_cast<std::int64_t>(pooling.size()) : dense.back().outputs;
    }
};

// How a decoder holds its frozen matrices. With None they stay in the type that they are given in.
// The token table and the output layer suffer most from rounding, so they get 8 bits with Int4 too.
enum class Quantization { None, Int8, Int4 };

struct LearnerSpec {
    EncoderSpec encoder;
    std::int64_t labels = 0;
    std::optional<TrainingSpec> training;  // empty for a model that only predicts
    ComputeSpec compute;
    std::uint64_t seed = 0;
    std::optional<InfillSpec> infilling;  // a masked-language head, in place of `head`
    HeadSpec head;                        // with `labels` outputs
    Quantization quantization = Quantization::None;
    std::optional<LoraSpec> adapter;       // for a decoder that only predicts: LoRA that is kept apart from the weights
    std::optional<EmbedderSpec> embedder;  // in place of `head`; Learner::predict then gives each sequence's vector

    // Whether an encoder's output layer is its token table.
    bool sharesTokenTable() const { return infilling && infilling->tiedOutput; }
    Quantization tableQuantization() const {
        return quantization == Quantization::Int4 ? Quantization::Int8 : quantization;
    }
    const LoraSpec* lora() const {
        const auto& given = training ? training->lora : adapter;
        return given ? &*given : nullptr;
    }
};

}

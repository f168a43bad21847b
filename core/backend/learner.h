#pragma once

#include "core/comm/peers.h"
#include "core/tensor/batch.h"
#include "core/tensor/decoding.h"
#include "core/tensor/specs.h"
#include "core/tensor/tensor_data.h"

#include <functional>
#include <stdexcept>

namespace trainyard {

struct BatchResult {
    double loss = 0;
    // As from Learner::predict. None for generation and chat. For preferences, each row's chosen and rejected reward.
    std::vector<float> logits;
    std::int64_t syncedBytes = 0;
};

// Gives the result of work that a GPU may still be doing, and waits for it if need be. Call it once.
template <typename Result>
using PendingResult = std::function<Result()>;

struct ParameterInfo {
    std::string name;
    Shape shape;
    bool trainable = false;
};

struct LayerSummary {
    std::string name;
    std::string type;
    Shape input;
    std::int64_t parameters = 0;
    std::int64_t trainable = 0;
};

// A model and its optimizer. Tensors go by the names in docs/architecture.md, whatever the family.
// The tensors that it returns may share its memory: use them before its next step.
class Learner {
public:
    virtual ~Learner() = default;

    // Adds `share` times the gradient of the batch's mean loss to the pending one. The key alone decides the dropout.
    virtual BatchResult accumulate(const Batch& batch, double share, std::uint64_t dropoutKey) = 0;
    // Applies and clears the pending gradient, and returns its norm before clipping. Updates count from 1.
    // If the norm is not finite, nothing changes.
    virtual double update(double learningRate, std::int64_t updateNumber) = 0;
    // Whether the next two return before their work is done, as on a GPU. Work is done in the order of the calls.
    virtual bool queuesWork() const { return false; }
    virtual PendingResult<BatchResult> startAccumulating(const Batch& batch, double share, std::uint64_t dropoutKey) {
        return [result = accumulate(batch, share, dropoutKey)] { return result; };
    }
    virtual PendingResult<double> startUpdate(double learningRate, std::int64_t updateNumber) {
        return [norm = update(learningRate, updateNumber)] { return norm; };
    }
    // A row of logits for each output row, or for each sequence if the head reads a mean.
    virtual std::vector<float> predict(const Batch& batch) = 0;
    // The vectors that the head's output layer turns into those logits.
    virtual std::vector<float> outputLayerInputs(const Batch& /*batch*/) {
        throw std::logic_error("This learner does not give its vectors");
    }
    virtual std::vector<LayerSummary> summarize(const Batch& batch) = 0;  // not for decoders

    // For infilling and decoders: each output row's cross-entropy. Unlike `predict`, it never holds all logits.
    virtual std::vector<float> answerLosses(const Batch& batch) = 0;
    // For infilling. The learner has to outlive the result.
    virtual std::unique_ptr<Decoding> startDecoding(const Batch& sources) = 0;
    // For a decoder. The learner has to outlive the result, and its weights must not change meanwhile.
    virtual std::unique_ptr<SequenceCache> startSequences(bool /*withAdapters*/) {
        throw std::logic_error("This learner is not a decoder");
    }
    // As answerLosses with the adapters switched off, which is the model before its tuning.
    virtual std::vector<float> answerLossesWithoutAdapters(const Batch& /*batch*/) {
        throw std::logic_error("This learner is not a decoder");
    }

    // Lets batches sum their gradients with those of other processes. A batch may then have no rows.
    virtual void join(Peers& peers, bool gpuOfItsOwn) = 0;
    // FedProx: each update also pulls the weights towards where they are now, by `strength` times their distance.
    virtual void anchorWeights(double strength) = 0;

    virtual std::vector<ParameterInfo> parameters() const = 0;
    // A decoder's frozen matrices come back as they were given, in their own type and not quantized.
    virtual NamedTensors weights() const = 0;
    // Any subset. A decoder keeps the tensors of its frozen matrices, so those must not change afterwards.
    virtual void setWeights(const NamedTensors& weights) = 0;
    virtual NamedTensors gradients() const = 0;
    virtual void setGradients(const NamedTensors& gradients) = 0;
    virtual NamedTensors optimizerState() const = 0;
    virtual void setOptimizerState(const NamedTensors& state) = 0;
};

// Gives a parameter's starting value, or nothing to have it drawn at random. A decoder keeps the tensors of its
// frozen matrices and does not copy them.
using WeightSource = std::function<std::optional<TensorData>(const ParameterInfo&)>;

// Use the learner on the thread that made it: the thread count is set for that one.
std::unique_ptr<Learner> makeLearner(const LearnerSpec& spec, const WeightSource& source);

}

#pragma once

#include "core/backend/learner.h"
#include "core/base/json.h"
#include "core/metrics/results.h"

namespace trainyard {

class Trainer;

struct Update {
    double loss = 0;  // over all the batches that went into it
    double learningRate = 0;
    double gradientNorm = 0;
};

struct BatchOutcome {
    double loss = 0;
    std::int64_t rows = 0;
    Results metrics;
    std::optional<Update> update;  // if this batch completed one
    std::int64_t syncedBytes = 0;  // of gradients, summed over the ranks
};

// Hooks into a run. The hooks are called on the training thread, in the order in which the callbacks were added.
class Callback {
public:
    virtual ~Callback() = default;
    // The key under which the callback's state is saved. It must be unique and must not change.
    virtual std::string name() const = 0;

    virtual void onAfterTrainerInitialized(Trainer& /*trainer*/) {}
    // Also after a resume, once the state has been restored.
    virtual void onTrainBegin(Trainer& /*trainer*/) {}
    virtual void onTrainEpochBegin(Trainer& /*trainer*/) {}
    virtual void onTrainBatchBegin(Trainer& /*trainer*/, const Batch& /*batch*/) {}
    virtual void onTrainBatchEnd(Trainer& /*trainer*/, const BatchOutcome& /*outcome*/) {}
    virtual void onEvaluateBegin(Trainer& /*trainer*/) {}
    virtual void onEvaluateEnd(Trainer& /*trainer*/, const Results& /*results*/) {}
    virtual void onTrainEpochEnd(Trainer& /*trainer*/) {}
    virtual void onTrainEnd(Trainer& /*trainer*/) {}
    // Instead of onTrainEnd, when the user stops the run.
    virtual void onTrainStopped(Trainer& /*trainer*/) {}

    // Called just before the model is saved or loaded.
    virtual void onSaveModel(Trainer& /*trainer*/) {}
    virtual void onLoadModel(Trainer& /*trainer*/) {}
    // What this returns goes into each resumable checkpoint, and comes back on a resume unless it was null.
    virtual Json onSaveCheckpoint() const { return {}; }
    virtual void onLoadCheckpoint(const Json& /*state*/) {}

    // With train.folds, while the folds' models are trained. The trainer is the run's own, which waits meanwhile.
    virtual void onFoldBatchEnd(Trainer& /*trainer*/) {}
    virtual void onFoldEnd(Trainer& /*trainer*/) {}

    // Whether the batch hooks may use the model, or end the run. If no callback's do, a GPU is given each batch before
    // the hooks of the one before it are called, so that it does not wait for them. The hooks of a batch that an
    // evaluation follows may use the model in any case.
    virtual bool needsModelBetweenBatches() const { return true; }
};

using Callbacks = std::vector<std::shared_ptr<Callback>>;

}

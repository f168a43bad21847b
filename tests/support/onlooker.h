#pragma once

#include "core/session/session.h"
#include "core/train/trainer.h"

namespace trainyard::tests {

// Acts after each batch. Unless it needs the model, it does not keep the trainer from starting the next one.
struct Onlooker final : Callback {
    explicit Onlooker(std::function<void(Trainer&)> action, bool needsModel = false)
        : act(std::move(action)), waits(needsModel) {}

    std::string name() const override { return "onlooker"; }
    bool needsModelBetweenBatches() const override { return waits; }
    void onTrainBatchEnd(Trainer& trainer, const BatchOutcome& /*outcome*/) override { act(trainer); }

    std::function<void(Trainer&)> act;
    bool waits;
};

// Adds a letter for each batch: y if the next one had been started by its end.
inline RunHooks notingBatchesAhead(std::string& letters, bool needsModel) {
    const auto note = [&](Trainer& trainer) { letters += trainer.hasStartedNextBatch() ? 'y' : '-'; };
    return {.callbacks = {std::make_shared<Onlooker>(note, needsModel)}};
}

}

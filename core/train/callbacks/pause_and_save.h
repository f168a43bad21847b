#pragma once

#include "core/train/callback.h"
#include "core/train/checkpoint_store.h"
#include "core/train/run_control.h"

namespace trainyard {

// Pauses and saves when a RunControl says so.
class PauseAndSave final : public Callback {
public:
    PauseAndSave(RunControl& control, CheckpointStore& store, std::stop_token stop)
        : m_control(control), m_store(store), m_stop(std::move(stop)) {}

    std::string name() const override { return "steering"; }
    bool needsModelBetweenBatches() const override { return m_control.hasOrders(); }
    void onTrainBatchEnd(Trainer& trainer, const BatchOutcome& outcome) override;
    void onFoldBatchEnd(Trainer& trainer) override { obey(trainer); }

private:
    void obey(Trainer& trainer);
    bool awaitOrders(Trainer& trainer);

    RunControl& m_control;
    CheckpointStore& m_store;
    std::stop_token m_stop;
};

}

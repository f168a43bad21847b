#pragma once

#include "core/config/config.h"
#include "core/train/callback.h"
#include "core/train/monitor.h"

namespace trainyard {

class EarlyStopping final : public Callback {
public:
    EarlyStopping(const EarlyStoppingConfig& config, Monitor monitor);

    // Counts one evaluation. True when patience has run out.
    bool observe(double value);
    double best() const { return m_best; }

    std::string name() const override { return "early_stopping"; }
    bool needsModelBetweenBatches() const override { return false; }
    void onTrainBegin(Trainer& trainer) override;
    void onEvaluateEnd(Trainer& trainer, const Results& results) override;
    Json onSaveCheckpoint() const override;
    void onLoadCheckpoint(const Json& state) override;

private:
    EarlyStoppingConfig m_config;
    Monitor m_monitor;
    double m_best;
    std::int64_t m_wait = 0;
    std::int64_t m_extensions = 0;
};

}

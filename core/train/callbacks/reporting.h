#pragma once

#include "core/train/callback.h"

namespace trainyard {

// Reports each update, with the speed and the time left.
class ProgressReport final : public Callback {
public:
    std::string name() const override { return "progress"; }
    bool needsModelBetweenBatches() const override { return false; }
    void onTrainBegin(Trainer& trainer) override;
    void onTrainBatchBegin(Trainer& trainer, const Batch& batch) override;
    void onTrainBatchEnd(Trainer& trainer, const BatchOutcome& outcome) override;
    void onEvaluateBegin(Trainer& trainer) override;
    void onEvaluateEnd(Trainer& trainer, const Results& results) override;

private:
    double m_workStart = 0;
    double m_trainingSeconds = 0;
    double m_evaluationSeconds = 0;
    std::int64_t m_rows = 0;
    std::int64_t m_firstStep = 0;
};

// Reports each evaluation, as an event for the curves and as a line of the log.
class TrainingMonitor final : public Callback {
public:
    std::string name() const override { return "training_monitor"; }
    bool needsModelBetweenBatches() const override { return false; }
    void onEvaluateEnd(Trainer& trainer, const Results& results) override;
};

// A log line with the losses and the held-out `scores`, to four decimals. `also` lists more results by full name.
std::string scoreLine(const Results& results, const Strings& scores, const Strings& also = {});

}

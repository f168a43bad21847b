#pragma once

#include "core/models/label_head.h"
#include "core/tasks/classification/evaluation.h"
#include "core/tasks/task_predictor.h"

namespace trainyard {

// Whether the model has a classification head.
bool isClassifier(const ModelSource& model);

class ClassificationPredictor final : public TaskPredictor {
public:
    // Throws InputError unless the model is a classifier.
    explicit ClassificationPredictor(const PredictorSetup& setup);

    Evaluation score(Learner& learner, const Examples& rows, const Watcher& watcher) const;

    const LabelSet& labels() const override { return m_labels; }
    const Head& head() const override { return m_head; }
    Examples readAnswered(const std::filesystem::path& file, const DataConfig& settings,
                          Strings& warnings) const override;
    std::shared_ptr<const Predictions> predict(Learner& learner, const Examples& rows,
                                               const Watcher& watcher) const override;
    std::shared_ptr<const ScoreReport> evaluate(Learner& learner, std::shared_ptr<const Examples> rows,
                                                const Watcher& watcher) const override;
    std::shared_ptr<const ScoreReport> evaluateLogits(const std::shared_ptr<const Examples>& rows,
                                                      const std::vector<float>& logits) const override;
    Results thresholdsByLabel() const override;
    std::shared_ptr<const TaskExport> exportDetails() const override;

private:
    std::vector<double> thresholds() const;
    Evaluation evaluationOf(Scores scores) const;

    const Config& m_config;
    const ModelSource& m_model;
    LabelSet m_labels;
    LabelHead m_head;
    Results m_storedThresholds;
};

}

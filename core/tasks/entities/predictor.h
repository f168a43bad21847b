#pragma once

#include "core/models/label_head.h"
#include "core/tasks/entities/windowed_texts.h"
#include "core/tasks/task_predictor.h"

namespace trainyard {

// Whether the model has a head that tags each token.
bool isTokenClassifier(const ModelSource& model);

// Its labels are the entity types. It gives EntityPredictions and an EntityScoreReport.
class EntityPredictor final : public TaskPredictor {
public:
    // Throws InputError unless the model is a token classifier.
    explicit EntityPredictor(const PredictorSetup& setup);

    const Head& head() const override { return m_head; }
    const LabelSet& labels() const override { return m_types; }
    Examples readAnswered(const std::filesystem::path& file, const DataConfig& settings,
                          Strings& warnings) const override;
    void readTexts(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings,
                   const RowSink& take) const override;
    std::shared_ptr<const Predictions> predict(Learner& learner, const Examples& rows,
                                               const Watcher& watcher) const override;
    std::shared_ptr<const ScoreReport> evaluate(Learner& learner, std::shared_ptr<const Examples> rows,
                                                const Watcher& watcher) const override;
    std::shared_ptr<const TaskExport> exportDetails() const override;

private:
    WindowedTexts windowed(const Examples& rows, const Watcher& watcher) const;

    const Config& m_config;
    const ModelSource& m_model;
    LabelHead m_head;
    LabelSet m_types;
};

}

#pragma once

#include "core/tasks/generation/export.h"
#include "core/tasks/generation/infilling.h"
#include "core/tasks/generation/language_head.h"
#include "core/tasks/task_predictor.h"

namespace trainyard {

class GenerationPredictor final : public TaskPredictor {
public:
    explicit GenerationPredictor(const PredictorSetup& setup)
        : m_model(setup.model), m_infilling(setup.config, setup.model),
          m_head(m_infilling.infillSpec(), m_infilling.spacing()) {}

    const Head& head() const override { return m_head; }
    Examples readAnswered(const std::filesystem::path& file, const DataConfig& settings,
                          Strings& warnings) const override;
    std::shared_ptr<const Predictions> predict(Learner& learner, const Examples& rows,
                                               const Watcher& watcher) const override;
    std::shared_ptr<const ScoreReport> evaluate(Learner& learner, std::shared_ptr<const Examples> rows,
                                                const Watcher& watcher) const override;
    std::shared_ptr<const TaskExport> exportDetails() const override {
        return makeGenerationExport(m_infilling, m_model);
    }

private:
    const ModelSource& m_model;
    Infilling m_infilling;
    LanguageHead m_head;
};

}

#include "core/tasks/regression/predictor.h"

#include "core/comm/group.h"
#include "core/data/new_file_layout.h"
#include "core/tasks/encoding.h"
#include "core/tasks/long_texts.h"
#include "core/tasks/regression/export.h"
#include "core/tasks/regression/head.h"
#include "core/tasks/regression/predictions.h"
#include "core/tasks/regression/reading.h"
#include "core/tasks/regression/report.h"

namespace trainyard {
namespace {

class RegressionPredictor final : public TaskPredictor {
public:
    explicit RegressionPredictor(const PredictorSetup& setup)
        : m_config(setup.config), m_model(setup.model),
          m_head(m_model, storedTargetScale(m_model.config), m_model.poolsByMean) {}

    const Head& head() const override { return m_head; }

    Examples readAnswered(const std::filesystem::path& file, const DataConfig& settings,
                          Strings& warnings) const override {
        return loadNewFiles(file, settings, warnings, [&](const auto& each, const auto& layout) {
            return loadScoredRows(each, layout, warnings);
        });
    }
    void readTexts(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings,
                   const RowSink& take) const override {
        loadTextsToScore(file, settings, warnings, take);
    }

    std::shared_ptr<const Predictions> predict(Learner& learner, const Examples& rows,
                                               const Watcher& watcher) const override {
        return std::make_shared<ScorePredictions>(scores(learner, rows, watcher));
    }

    std::shared_ptr<const ScoreReport> evaluate(Learner& learner, std::shared_ptr<const Examples> rows,
                                                const Watcher& watcher) const override {
        auto predicted = scores(learner, *rows, watcher);
        return reportOn(std::move(rows), std::move(predicted));
    }

    std::shared_ptr<const ScoreReport> evaluateLogits(const std::shared_ptr<const Examples>& rows,
                                                      const std::vector<float>& logits) const override {
        return logits.size() == rows->size() ? reportOn(rows, m_head.valuesOf(logits)) : nullptr;
    }

    std::shared_ptr<const TaskExport> exportDetails() const override { return makeRegressionExport(m_config.data); }

private:
    std::shared_ptr<const ScoreReport> reportOn(std::shared_ptr<const Examples> rows,
                                                std::vector<double> predicted) const {
        auto metrics = m_head.score(predicted, trueValues(*rows));
        return std::make_shared<RegressionReport>(std::move(rows), std::move(predicted), std::move(metrics));
    }

    std::vector<double> scores(Learner& learner, const Examples& rows, const Watcher& watcher) const {
        const auto encoded = encodeWholeRows(rows, m_model.tokenizer, m_config.data, watcher);
        return m_head.valuesOf(predictLogits(learner, encoded, watcher, "Predicting", alone()));
    }

    const Config& m_config;
    const ModelSource& m_model;
    RegressionHead m_head;
};

}

std::unique_ptr<TaskPredictor> makeRegressionPredictor(const PredictorSetup& setup) {
    if (!hasRegressionHead(setup.model.config))
        throw InputError({.file = setup.model.name,
                          .cause = "This model has no regression head",
                          .remedy = "Train it first, with model.base set to it"});
    limitMaxLength(setup.config, setup.model);
    settleWindowPooling(setup.config.data, WindowPooling::Mean);
    return std::make_unique<RegressionPredictor>(setup);
}

}

#include "core/tasks/classification/predictor.h"

#include "core/comm/group.h"
#include "core/tasks/classification/predictions.h"
#include "core/tasks/classification/reading.h"
#include "core/tasks/classification/report.h"
#include "core/tasks/classification/scoring.h"
#include "core/tasks/classification/training.h"
#include "core/tasks/encoding.h"

namespace trainyard {
namespace {

bool isMultiLabel(const ModelSource& model) {
    return model.config.value("problem_type", Json()) == "multi_label_classification";
}

}

bool isClassifier(const ModelSource& model) { return headLabels(model).size() >= (isMultiLabel(model) ? 1U : 2U); }

ClassificationPredictor::ClassificationPredictor(const PredictorSetup& setup)
    : m_config(setup.config), m_model(setup.model),
      m_labels{.names = headLabels(m_model), .multiLabel = isMultiLabel(m_model), .byPosition = setup.labelsByPosition},
      m_head(classificationHead(m_labels)) {
    if (!isClassifier(m_model))
        throw InputError({.file = m_model.name,
                          .cause = "This model has no classification head",
                          .remedy = "Train it first, with model.base set to it"});
    setup.config.task = classificationName(m_labels);
    limitMaxLength(setup.config, m_model);
}

Examples ClassificationPredictor::readAnswered(const std::filesystem::path& file, const DataConfig& settings,
                                               Strings& warnings) const {
    return loadLabelledRows(file, settings, m_labels, warnings);
}

Evaluation ClassificationPredictor::score(Learner& learner, const Examples& rows, const Watcher& watcher) const {
    const EncodedRows encoded(rows, m_model.tokenizer, m_config.data.maxLength, watcher);
    return {.labels = m_labels,
            .threshold = m_config.metrics.threshold,
            .topK = m_config.metrics.topK,
            .scores = predictRows(learner, encoded, m_labels, watcher, "Predicting", alone())};
}

std::shared_ptr<const Predictions> ClassificationPredictor::predict(Learner& learner, const Examples& rows,
                                                                    const Watcher& watcher) const {
    return std::make_shared<LabelPredictions>(score(learner, rows, watcher));
}

std::shared_ptr<const ScoreReport> ClassificationPredictor::evaluate(Learner& learner,
                                                                     std::shared_ptr<const Examples> rows,
                                                                     const Watcher& watcher) const {
    auto evaluation = score(learner, *rows, watcher);
    return std::make_shared<ClassificationReport>(Analysis(std::move(rows), std::move(evaluation)));
}

}

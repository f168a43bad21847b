#include "core/tasks/classification/predictor.h"

#include "core/comm/group.h"
#include "core/data/new_file_layout.h"
#include "core/tasks/classification/export.h"
#include "core/tasks/classification/predictions.h"
#include "core/tasks/classification/reading.h"
#include "core/tasks/classification/report.h"
#include "core/tasks/classification/scoring.h"
#include "core/tasks/classification/thresholds.h"
#include "core/tasks/classification/training.h"
#include "core/tasks/encoding.h"
#include "core/tasks/long_texts.h"

namespace trainyard {
namespace {

bool isMultiLabel(const ModelSource& model) {
    return model.config.value("problem_type", Json()) == "multi_label_classification";
}

}

bool isClassifier(const ModelSource& model) { return headLabels(model).size() >= (isMultiLabel(model) ? 1U : 2U); }

ClassificationPredictor::ClassificationPredictor(const PredictorSetup& setup)
    : m_config(setup.config), m_model(setup.model), m_labels{.names = headLabels(m_model),
                                                             .multiLabel = isMultiLabel(m_model),
                                                             .byPosition = setup.labelsByPosition,
                                                             .formerNames = setup.formerLabels},
      m_head(classificationHead(m_labels, m_model.poolsByMean)), m_storedThresholds(setup.thresholds) {
    if (!isClassifier(m_model))
        throw InputError({.file = m_model.name,
                          .cause = "This model has no classification head",
                          .remedy = "Train it first, with model.base set to it"});
    setup.config.task = classificationName(m_labels);
    limitMaxLength(setup.config, m_model);
    settleWindowPooling(setup.config.data, WindowPooling::Max);
    withGivenThresholds({}, 0, m_config, m_labels);  // for its checks
}

Examples ClassificationPredictor::readAnswered(const std::filesystem::path& file, const DataConfig& settings,
                                               Strings& warnings) const {
    return loadNewFiles(file, settings, warnings, [&](const auto& each, const DataConfig& layout) {
        return loadLabelledRows(each, layout, m_labels, warnings);
    });
}

Evaluation ClassificationPredictor::score(Learner& learner, const Examples& rows, const Watcher& watcher) const {
    const auto encoded = encodeWholeRows(rows, m_model.tokenizer, m_config.data, watcher);
    return evaluationOf(predictRows(learner, encoded, m_labels, watcher, "Predicting", alone()));
}

std::vector<double> ClassificationPredictor::thresholds() const {
    const double threshold = m_config.metrics.threshold;
    // One threshold that the user has asked for replaces all the stored ones.
    const auto stored = m_config.given("metrics.threshold") ? Results() : m_storedThresholds;
    return withGivenThresholds(thresholdsInOrder(stored, threshold, m_labels), threshold, m_config, m_labels);
}

Results ClassificationPredictor::thresholdsByLabel() const { return thresholdsByName(thresholds(), m_labels); }

std::shared_ptr<const TaskExport> ClassificationPredictor::exportDetails() const {
    auto ofEach = thresholds();
    ofEach.resize(m_labels.names.size(), m_config.metrics.threshold);
    return makeClassificationExport(m_config.data, m_labels, std::move(ofEach));
}

Evaluation ClassificationPredictor::evaluationOf(Scores scores) const {
    scores.thresholds = thresholds();
    return {.labels = m_labels,
            .threshold = m_config.metrics.threshold,
            .topK = m_config.metrics.topK,
            .scores = std::move(scores)};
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

std::shared_ptr<const ScoreReport> ClassificationPredictor::evaluateLogits(const std::shared_ptr<const Examples>& rows,
                                                                           const std::vector<float>& logits) const {
    Scores scores{.labels = std::ssize(m_labels.names),
                  .multiLabel = m_labels.multiLabel,
                  .logits = logits,
                  .truth = std::vector<std::uint8_t>(logits.size())};
    if (logits.size() != rows->size() * m_labels.names.size()) return nullptr;
    for (std::int64_t row = 0; row < scores.rows(); ++row)
        for (const int label : (*rows)[row].labels) scores.truth.at(row * scores.labels + label) = 1;
    return std::make_shared<ClassificationReport>(Analysis(rows, evaluationOf(std::move(scores))));
}

}

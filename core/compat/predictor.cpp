#include "core/predict/predictor.h"

#include "core/tasks/classification/predictions.h"
#include "core/tasks/classification/predictor.h"
#include "core/tasks/generation/predictions.h"

namespace trainyard {
namespace {

std::unique_ptr<Predictions> asPredictions(const std::vector<Prediction>& predictions, const LabelSet& labels) {
    Strings texts;
    std::vector<LabelPrediction> labelled;
    for (const auto& each : predictions) {
        texts.push_back(each.text);
        labelled.push_back({.labels = each.labels, .probabilities = each.probabilities});
    }
    if (labels.names.empty()) return std::make_unique<GeneratedTexts>(std::move(texts));
    return std::make_unique<LabelPredictions>(labels, std::move(labelled));
}

}

Predictor::Predictor(const std::filesystem::path& source, const Strings& assignments, const Watcher& watcher)
    : m_model(std::make_unique<LoadedModel>(source, assignments, watcher)) {
    if (!writes() && !dynamic_cast<const ClassificationPredictor*>(&m_model->predictor()))
        throw InputError({.file = folder(),
                          .cause = "This model has no classification head",
                          .remedy = "Its task is " + m_model->task() + ", so load it with LoadedModel"});
}

Evaluation Predictor::evaluate(const Examples& rows, const Watcher& watcher) {
    return dynamic_cast<const ClassificationPredictor&>(m_model->predictor()).score(m_model->learner(), rows, watcher);
}

WritingReport Predictor::evaluateWriting(const Examples& rows, const Watcher& watcher) {
    const auto report = m_model->evaluate(std::make_shared<Examples>(rows), watcher);
    return dynamic_cast<const GenerationReport&>(*report).report();
}

std::vector<Prediction> Predictor::predict(const Examples& rows, const Watcher& watcher) {
    const auto answers = m_model->predict(rows, watcher);
    std::vector<Prediction> predictions;
    if (const auto* generated = dynamic_cast<const GeneratedTexts*>(answers.get())) {
        for (const auto& text : generated->texts()) predictions.push_back({.text = text});
        return predictions;
    }
    for (const auto& row : dynamic_cast<const LabelPredictions&>(*answers).rows())
        predictions.push_back({.labels = row.labels, .probabilities = row.probabilities});
    return predictions;
}

std::string formatPredictions(const Examples& rows, const std::vector<Prediction>& predictions, const LabelSet& labels,
                              PredictionFormat format) {
    return formatPredictions(rows, *asPredictions(predictions, labels), format);
}

void writePredictions(const std::filesystem::path& file, const Examples& rows,
                      const std::vector<Prediction>& predictions, const LabelSet& labels) {
    writePredictions(file, rows, *asPredictions(predictions, labels));
}

}

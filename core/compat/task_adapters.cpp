#include "core/data/columns.h"
#include "core/data/pairs.h"
#include "core/model/saving.h"
#include "core/model/weights.h"
#include "core/tasks/classification/loss.h"
#include "core/tasks/classification/training.h"
#include "core/tasks/generation/language_head.h"
#include "core/train/callbacks/reporting.h"
#include "core/train/training_spec.h"

// The released functions that chose between classification and generation themselves.
namespace trainyard {
namespace {

Answers answersFor(Purpose purpose) { return purpose == Purpose::Generation ? Answers::Texts : Answers::Labels; }

std::unique_ptr<Head> headFor(const LabelSet& labels, const NamedTensors& weights) {
    if (labels.names.empty()) return std::make_unique<LanguageHead>(InfillSpec());
    return std::make_unique<LabelHead>(classificationHead(labels, !weights.contains("head.dense.weight")));
}

}

void settleHeader(Table& table, const DataConfig& data, Purpose purpose) {
    settleHeader(table, data, answersFor(purpose));
}

std::vector<Table> openTables(const std::filesystem::path& path, const DataConfig& data, Purpose purpose,
                              Strings& warnings) {
    return openTables(path, data, answersFor(purpose), warnings);
}

Dataset loadPairDataset(const Config& config) {
    TrainingFile file(config);
    auto dataset = loadPairDataset(file);
    dataset.task = "generation";
    return dataset;
}

std::unique_ptr<Learner> loadLearner(const ModelSource& model, const LearnerSpec& spec, const Strings& labels,
                                     Strings& notes, const std::vector<float>& newHeadBias) {
    if (spec.infilling) return loadLearner(model, LanguageHead(*spec.infilling), spec, notes, newHeadBias);
    // The spec gives the number of outputs, which a caller with no use for names may not have named.
    auto names = labels;
    names.resize(spec.labels);
    return loadLearner(model, classificationHead({.names = names}, model.poolsByMean), spec, notes, newHeadBias);
}

void saveModel(const std::filesystem::path& folder, const ModelSource& model, const LabelSet& labels,
               const NamedTensors& weights, const std::optional<LoraSpec>& lora) {
    saveModel(folder, model, *headFor(labels, weights), weights, lora);
}

void saveAdapter(const std::filesystem::path& folder, const ModelSource& model, const LabelSet& labels,
                 const NamedTensors& trained, const LoraSpec& lora, const AdapterBase& base) {
    saveAdapter(folder, model, *headFor(labels, trained), trained, lora, base);
}

TrainingSpec trainingSpecFor(const Config& config, const EncoderSpec& encoder, const LabelSet& labels,
                             const Examples& trainingRows) {
    auto spec = trainingSpecFor(config, encoder);
    spec.loss = classificationLoss(config, labels, trainingRows);
    return spec;
}

std::string headline(const Results& results, const Strings& also) {
    return scoreLine(results, {"accuracy", "f1_macro", "auc", "bleu", "rougeL"}, also);
}

}

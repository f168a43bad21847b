#include "core/predict/predictor.h"

#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/models/saving.h"
#include "core/models/weights.h"
#include "core/tasks/classification/scoring.h"
#include "core/tasks/generation/pairs.h"
#include "core/train/compute.h"

#include <format>

namespace trainyard {

namespace fs = std::filesystem;

Predictor::Predictor(const fs::path& source, const Strings& assignments, const Watcher& watcher) {
    if (!fs::is_directory(source))
        throw InputError({.file = source, .cause = "There is no such folder", .remedy = "Name a checkpoint or a run"});
    m_folder = resolvePath(modelFolderOf(source));
    const bool ours = isCheckpointFolder(m_folder);
    if (ours) m_info = readCheckpointInfo(m_folder);
    m_model = openModel(m_folder.string(), "", watcher);
    m_config = configFrom(m_info.settings);
    m_config.metrics.threshold = m_info.threshold;
    for (const auto& assignment : assignments) assign(m_config, assignment);
    Strings unused;
    LearnerSpec spec{.encoder = m_model.spec, .compute = settleCompute(m_config, unused)};
    if (configFrom(m_info.settings).generates()) {
        m_infilling.emplace(m_config, m_model).adapt(spec);
    } else {
        readLabels(ours);
        auto& length = m_config.data.maxLength;
        if (length == 0 || length > m_model.longestInput()) length = m_model.longestInput();
        spec.labels = std::ssize(m_labels.names);
    }
    m_learner = loadLearner(m_model, spec, m_labels.names, unused);
}

void Predictor::readLabels(bool ours) {
    m_labels = {.names = headLabels(m_model),
                .multiLabel = m_model.config.value("problem_type", Json()) == "multi_label_classification",
                .byPosition = m_info.labelsByPosition || !ours};
    if (m_labels.names.size() < (m_labels.multiLabel ? 1U : 2U))
        throw InputError({.file = m_folder,
                          .cause = "This model has no classification head",
                          .remedy = "Train it first, with model.base set to it"});
}

Examples Predictor::readAnswered(const fs::path& file, Strings& warnings) const {
    return writes() ? loadPairs(file, m_config.data, warnings)
                    : loadLabelledRows(file, m_config.data, m_labels, warnings);
}

WritingReport Predictor::evaluateWriting(const Examples& rows, const Watcher& watcher) {
    return Generator{*m_learner, m_infilling.value(), alone(), watcher}.score({rows, *m_infilling, watcher}, 0,
                                                                              "Writing");
}

std::vector<Prediction> Predictor::write(const Examples& rows, const Watcher& watcher) {
    // Files with a row for each reference repeat their sources.
    std::map<std::vector<std::string_view>, std::size_t> distinct;
    std::vector<std::int64_t> firstRows;
    for (std::int64_t row = 0; row < std::ssize(rows); ++row) {
        if (rows[row].sources().size() != sourceCount())
            throw InputError({.cause = std::format("This model takes {}", countOf(sourceCount(), "source"))});
        if (distinct.emplace(rows[row].sources(), firstRows.size()).second) firstRows.push_back(row);
    }
    const auto texts = Generator{*m_learner, *m_infilling, alone(), watcher}.write(m_infilling->encode(rows, watcher),
                                                                                   firstRows, "Writing");
    std::vector<Prediction> predictions;
    for (const auto& row : rows) predictions.push_back({.text = texts[distinct.at(row.sources())]});
    return predictions;
}

Evaluation Predictor::evaluate(const Examples& rows, const Watcher& watcher) {
    const EncodedRows encoded(rows, m_model.tokenizer, m_config.data.maxLength, watcher);
    return {m_labels, threshold(), m_config.metrics.topK,
            predictRows(*m_learner, encoded, m_labels, watcher, "Predicting", alone())};
}

std::vector<Prediction> Predictor::predict(const Examples& rows, const Watcher& watcher) {
    if (writes()) return write(rows, watcher);
    const auto scores = evaluate(rows, watcher).scores;
    const auto probabilities = probabilitiesOf(scores);
    const auto decisions = decide(scores, probabilities, threshold());
    std::vector<Prediction> predictions;
    for (std::int64_t first = 0; first < std::ssize(probabilities); first += scores.labels) {
        auto& prediction = predictions.emplace_back();
        prediction.probabilities.assign(probabilities.begin() + first, probabilities.begin() + first + scores.labels);
        for (int label = 0; label < scores.labels; ++label)
            if (decisions[first + label] != 0) prediction.labels.push_back(label);
        std::ranges::stable_sort(prediction.labels, std::greater(),
                                 [&](int label) { return prediction.probabilities[label]; });
    }
    return predictions;
}

void Predictor::exportTo(const fs::path& folder) const {
    if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
        throw InputError(
            {.file = folder, .cause = "Something is here already", .remedy = "Export to a new or empty folder"});
    auto info = m_info;
    info.kind = CheckpointKind::Export;
    info.resumable = false;
    info.threshold = threshold();
    info.labelsByPosition = m_labels.byPosition;
    info.runId = info.baseFolder = info.baseFingerprint = "";
    replaceFolder(resolvePath(folder), [&](const fs::path& partial) {
        saveModel(partial, m_model, m_labels, m_learner->weights(), std::nullopt);
        writeCheckpointInfo(partial, info);
    });
}

}

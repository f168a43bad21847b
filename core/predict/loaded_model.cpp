#include "core/predict/loaded_model.h"

#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/models/saving.h"
#include "core/models/weights.h"
#include "core/tasks/choice.h"
#include "core/train/compute.h"

namespace trainyard {

namespace fs = std::filesystem;

LoadedModel::LoadedModel(const fs::path& source, const Strings& assignments, const Watcher& watcher) {
    if (!fs::is_directory(source))
        throw InputError({.file = source, .cause = "There is no such folder", .remedy = "Name a checkpoint or a run"});
    m_folder = resolvePath(modelFolderOf(source));
    const bool ours = isCheckpointFolder(m_folder);
    if (ours) m_info = readCheckpointInfo(m_folder);
    m_model = openModel(m_folder.string(), "", watcher);

    m_config = configFrom(m_info.settings);
    const auto& task = m_config.task == "auto" ? taskOfModel(m_model) : taskNamed(m_config.task);
    m_config.metrics.threshold = m_info.threshold;
    for (const auto& assignment : assignments) assign(m_config, assignment);
    m_config.task = task.names().front().name;  // the weights decide it, whatever was assigned

    Strings unused;
    const LearnerSpec spec{.encoder = m_model.spec, .compute = settleCompute(m_config, unused)};
    m_predictor = task.makePredictor({.config = m_config,
                                      .model = m_model,
                                      .labelsByPosition = m_info.labelsByPosition || !ours,
                                      .thresholds = m_info.thresholds});
    m_learner = loadLearner(m_model, m_predictor->head(), spec, unused);
}

void LoadedModel::setThreshold(double threshold) {
    m_config.metrics.threshold = threshold;
    m_config.origins["metrics.threshold"] = {};
}

void LoadedModel::resetThreshold() {
    m_config.metrics.threshold = m_info.threshold;
    m_config.origins.erase("metrics.threshold");
}

Examples LoadedModel::readAnswered(const fs::path& file, Strings& warnings) const {
    return m_predictor->readAnswered(file, m_config.data, warnings);
}

Examples LoadedModel::readTexts(const fs::path& file, Strings& warnings) const {
    return m_predictor->readTexts(file, m_config.data, warnings);
}

std::shared_ptr<const Predictions> LoadedModel::predict(const Examples& rows, const Watcher& watcher) {
    return m_predictor->predict(*m_learner, rows, watcher);
}

std::shared_ptr<const ScoreReport> LoadedModel::evaluate(std::shared_ptr<const Examples> rows, const Watcher& watcher) {
    return m_predictor->evaluate(*m_learner, std::move(rows), watcher);
}

void LoadedModel::exportTo(const fs::path& folder) const {
    if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
        throw InputError(
            {.file = folder, .cause = "Something is here already", .remedy = "Export to a new or empty folder"});
    auto info = m_info;
    info.kind = CheckpointKind::Export;
    info.resumable = false;
    info.threshold = threshold();
    info.thresholds = thresholds();
    info.settings.erase("metrics.thresholds");
    info.labelsByPosition = labels().byPosition;
    info.runId = info.baseFolder = info.baseFingerprint = "";
    replaceFolder(resolvePath(folder), [&](const fs::path& partial) {
        saveModel(partial, m_model, m_predictor->head(), m_learner->weights(), std::nullopt);
        writeCheckpointInfo(partial, info);
    });
}

}

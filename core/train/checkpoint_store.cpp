#include "core/train/checkpoint_store.h"

#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/config/values.h"
#include "core/formats/safetensors.h"
#include "core/models/pooling_layer.h"
#include "core/store/checkpoint_folder.h"
#include "core/store/rewinding.h"
#include "core/tasks/finite.h"
#include "core/tasks/task_definition.h"
#include "core/train/adapter_base.h"
#include "core/train/origin.h"
#include "core/train/restoring.h"

#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

void writeState(const fs::path& folder, const Snapshot& snapshot) {
    Json state{{"format_version", trainerStateVersion}};
    state.update(snapshot.state);
    writeFile(folder / trainerStateFile, jsonText(state));
    writeSafetensors(folder / optimizerFile, snapshot.optimizer);
    if (!snapshot.pending.empty()) writeSafetensors(folder / pendingFile, snapshot.pending);
}

// The output layer is linear, so a calibration of its logits is a change of its weights.
NamedTensors withCalibration(NamedTensors weights, const Head& head, const Calibration& calibration) {
    if (calibration.changesNothing()) return weights;
    auto& weight = weights.at(head.outputWeightName());
    auto& bias = weights.at(head.outputBiasName());
    weight = makeTensor(weight.shape, calibrated(toFloats(weight), {.scale = calibration.scale}));
    bias = makeTensor(bias.shape, calibrated(toFloats(bias), calibration));
    return weights;
}

void requireFiniteTensors(const NamedTensors& tensors, std::int64_t step) {
    if (const auto name = firstNotFinite(tensors))
        throw divergence(std::format("{} is not finite after step {}, so nothing more is saved", *name, step));
}

// After a rewind a name comes round again. A pin asks for its weights to stay, so if they differ they move aside.
void sparePinnedWeights(const fs::path& old, const fs::path& fresh, std::int64_t sequence) {
    if (!isPinned(old) || !isSuperseded(old)) return;
    const auto* weights = fs::exists(old / "model.safetensors") ? "model.safetensors" : "adapter_model.safetensors";
    if (fs::exists(old / weights) && fs::exists(fresh / weights) &&
        sha256OfFile(old / weights) == sha256OfFile(fresh / weights))
        return;
    fs::rename(old, std::format("{}-superseded-{}", old.string(), sequence));
}

// The settings needed to read and score other data in the same way as the run.
Facts predictionSettings(const Config& config) {
    Facts settings;
    for (const auto& [key, value] : settingsOf(config)) {
        const bool aboutTrainingFiles = key == "data.train" || key == "data.subset" || key == "data.label_names" ||
                                        key == "data.corrections" || key == "data.corpus" ||
                                        key.starts_with("data.test") || key.starts_with("data.valid");
        if ((key.starts_with("data.") && !aboutTrainingFiles) || key == "metrics.top_k" ||
            key.starts_with("generation.") || key.starts_with("embedding.") || key == "task" ||
            key == "train.preference_beta")
            settings[key] = value;
    }
    // An adapter has learnt to make up for the rounding of its base. Merged weights would be rounded differently.
    if (config.model.quantize != "none" && config.checkpoint.peftOnly)
        settings["model.quantize"] = config.model.quantize;
    return settings;
}

}

fs::path baseCopyFolder(const fs::path& run) {
    if (!isRunFolder(run)) return run / "base";
    const auto info = readRunInfo(run);
    return baseCopyFolder(resolvePath(run), info.id, checkpointFolderOf(run, info).path);
}

CheckpointIndex& CheckpointStore::index() const {
    if (!m_index) m_index.emplace(list());
    return *m_index;
}

Checkpoints CheckpointStore::list() const {
    auto listed = listCheckpoints(m_folder);
    std::erase_if(listed, [&](const CheckpointInfo& info) { return info.runId != m_run.info().id; });
    std::int64_t rank = 0;
    for (auto& info : listed)
        if (info.rank > 0) info.rank = ++rank;
    return listed;
}

CheckpointInfo CheckpointStore::describe(const Trainer& trainer, CheckpointKind kind) const {
    const auto& plan = trainer.plan();
    const auto& state = trainer.state();
    const auto& monitor = plan.checkpointMonitor;
    CheckpointInfo info{.kind = kind,
                        .runId = m_run.info().id,
                        .epoch = state.epoch + (state.batch > 0 ? 1 : 0),
                        .batches = trainer.batchesTrained(),
                        .step = state.step,
                        .monitor = monitor.name,
                        .matchedMonitor = monitor.metric,
                        .largerBetter = monitor.largerBetter,
                        .resumable = kind == CheckpointKind::Last || kind == CheckpointKind::Manual ||
                                     !plan.config.checkpoint.modelOnly,
                        .threshold = state.threshold,
                        .labelsByPosition = plan.labels.byPosition,
                        .settings = predictionSettings(plan.config),
                        .thresholds = state.thresholds,
                        .trainingHeader = plan.config.data.trainingHeader,
                        .formerLabels = plan.labels.formerNames,
                        .origin = originOf(plan)};
    // With no evaluation, nothing else would carry over the thresholds that the user gave.
    if (const auto given = yamlValue(plan.config, fieldFor("metrics.thresholds"));
        info.thresholds.empty() && given != "none")
        info.settings["metrics.thresholds"] = given;
    if (state.resultsStep == state.step) info.metrics = state.results;
    if (const auto value = monitor.valueIn(info.metrics); value && std::isfinite(*value)) info.value = value;
    return info;
}

void CheckpointStore::secureAdapterBase(Trainer& trainer) {
    const auto& plan = trainer.plan();
    const auto& model = plan.model;
    if (!plan.training.lora) return;
    const auto copy = baseCopyFolder(m_run.folder(), m_run.info().id, m_folder);
    const bool needsCopy = model.weightFiles.empty() || !model.adapters.empty() || isCheckpointFolder(model.name) ||
                           changesPooling(plan.task->head(), model);
    if (needsCopy && !fs::exists(copy))
        replaceFolder(copy, [&](const fs::path& folder) {
            saveModel(folder, model, plan.task->head(), trainer.learner().weights(), plan.training.lora);
        });
    if (fs::exists(copy)) {
        m_base = {.name = copy.string()};
        m_baseFingerprint = fingerprint(openModel(copy.string(), "", {}));
    } else {
        m_base = {model.name, model.revision};
        m_baseFingerprint = m_run.info().model["fingerprint"];
    }
    if (!fs::path(m_base.name).is_absolute()) return;
    for (const auto& checkpoint : list())
        if (checkpoint.baseFingerprint == m_baseFingerprint) pointAdapterAt(checkpoint, m_base.name);
}

void CheckpointStore::writeModel(const fs::path& folder, const Plan& plan, const Snapshot& snapshot,
                                 CheckpointInfo& info) const {
    const auto& lora = plan.training.lora;
    const bool adapterOnly = lora && plan.config.checkpoint.peftOnly;
    const auto trained = withCalibration(snapshot.trained, plan.task->head(), snapshot.calibration);
    requireFiniteTensors(trained, info.step);
    auto weights = snapshot.frozen;
    weights.insert(trained.begin(), trained.end());
    if (!adapterOnly) saveModel(folder, plan.model, plan.task->head(), weights, lora);
    if (!lora) return;
    if (!adapterOnly) requireFiniteTensors(readSafetensors(folder / "model.safetensors"), info.step);  // once merged
    // Merged weights cannot be taken apart again, so the adapter is kept beside them.
    const auto adapterFolder = adapterOnly ? folder : folder / "adapter";
    fs::create_directories(adapterFolder);
    saveAdapter(adapterFolder, plan.model, plan.task->head(), trained, *lora, m_base);
    syncFolder(adapterFolder);
    info.baseFingerprint = m_baseFingerprint;
    if (const fs::path base = m_base.name; base.is_absolute())
        info.baseFolder = base.lexically_relative(folder).generic_string();
}

CheckpointStore::Changes CheckpointStore::write(const Plan& plan, const Snapshot& snapshot, CheckpointInfo info) const {
    const auto target = m_folder / info.name;
    if (fs::is_symlink(target) || (fs::exists(target) && !isCheckpointFolder(target)))
        throw Error({.file = target,
                     .cause = "A checkpoint is due here, but this is not one of Trainyard's to replace",
                     .remedy = "Move it away, then resume"});
    for (const auto* tensors : {&snapshot.optimizer, &snapshot.pending}) requireFiniteTensors(*tensors, info.step);
    info.sequence = std::max(info.sequence, index().nextSequence());
    m_run.syncEvents();  // so that no checkpoint is ever ahead of the curves
    const auto turn = takeTurn(plan);
    replaceFolder(target, [&](const fs::path& folder) {
        writeModel(folder, plan, snapshot, info);
        if (info.resumable) writeState(folder, snapshot);
        if (const auto& logits = snapshot.outOfFold; !logits.empty())
            writeSafetensors(folder / outOfFoldFile, {{outOfFoldTensor, makeTensor({std::ssize(logits)}, logits)}});
        writeCheckpointInfo(folder, info);
        sparePinnedWeights(target, folder, info.sequence);
        if (isPinned(target)) setPinned({.kind = info.kind, .folder = folder}, true);
    });
    info.folder = target;
    index().add(info);
    auto changes = removeSurplus(plan.config.checkpoint, info.step);
    changes.insert(changes.begin(), {.step = info.step, .name = info.name});
    return changes;
}

CheckpointStore::Changes CheckpointStore::removeSurplus(const CheckpointConfig& policy, std::int64_t step) const {
    Changes changes;
    for (const auto& info : index().surplus(policy)) {
        index().remove(info.name);
        if (!fs::exists(info.folder)) continue;
        removeFolder(info.folder);
        changes.push_back({.step = step, .name = info.name, .deleted = true});
    }
    return changes;
}

void CheckpointStore::save(Trainer& trainer, const CheckpointInfo& info) {
    if (m_snapshots.wouldOverwrite(trainer)) finishSaves(trainer);
    trainer.notify(&Callback::onSaveModel);
    auto before = m_saves.empty() ? std::shared_future<Changes>() : m_saves.back();
    m_saves.emplace_back(std::async(
        std::launch::async,
        [this, &plan = trainer.plan(), info](const Snapshot& snapshot, const std::shared_future<Changes>& earlier) {
            if (earlier.valid()) earlier.get();  // after a failure, nothing more is written or rotated
            return write(plan, snapshot, info);
        },
        m_snapshots.take(trainer, info.resumable), std::move(before)));
}

void CheckpointStore::collect(const Trainer& trainer) {
    for (; !m_saves.empty(); m_saves.pop_front()) {
        if (m_saves.front().wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
        for (const auto& change : m_saves.front().get()) trainer.report(change);
    }
}

void CheckpointStore::finishSaves(const Trainer& trainer) {
    waitForSaves();
    collect(trainer);
}

void CheckpointStore::waitForSaves() const {
    for (const auto& each : m_saves) each.wait();
}

void CheckpointStore::rotate(const Trainer& trainer) const {
    for (const auto& change : removeSurplus(trainer.plan().config.checkpoint, trainer.state().step))
        trainer.report(change);
}

}

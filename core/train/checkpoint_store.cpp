#include "core/train/checkpoint_store.h"

#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/model/safetensors.h"
#include "core/model/weights.h"
#include "core/store/retention.h"
#include "core/train/trainer.h"

#include <format>
#include <thread>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

constexpr int stateVersion = 1;
constexpr const char* stateFile = "trainer_state.json";
constexpr const char* optimizerFile = "optimizer.safetensors";
constexpr const char* pendingFile = "pending.safetensors";

// Held while saving or loading, if checkpoint.process_exclusion is set.
std::unique_ptr<OutputFile> takeTurn(const Plan& plan) {
    if (!plan.config.checkpoint.processExclusion) return nullptr;
    const auto folder = userCacheFolder() / "trainyard";
    fs::create_directories(folder);
    auto lock = std::make_unique<OutputFile>(folder / "checkpoint-turn.lock", OutputFile::Mode::Append);
    while (!lock->tryLock()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return lock;
}

void writeState(const fs::path& folder, const Snapshot& snapshot) {
    Json state{{"format_version", stateVersion}};
    state.update(snapshot.state);
    writeFile(folder / stateFile, jsonText(state));
    writeSafetensors(folder / optimizerFile, snapshot.optimizer);
    if (!snapshot.pending.empty()) writeSafetensors(folder / pendingFile, snapshot.pending);
}

// What it takes to read and score other data as the run did.
Facts predictionSettings(const Config& config) {
    Facts settings;
    for (const auto& [key, value] : settingsOf(config)) {
        const bool aboutTrainingFiles =
            key == "data.train" || key == "data.test" || key == "data.label_names" || key.starts_with("data.valid");
        if ((key.starts_with("data.") && !aboutTrainingFiles) || key == "metrics.top_k") settings[key] = value;
    }
    return settings;
}

}

fs::path baseCopyFolder(const fs::path& run) { return run / "base"; }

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
                        .settings = predictionSettings(plan.config)};
    if (state.resultsStep == state.step) info.metrics = state.results;
    if (const auto value = monitor.valueIn(info.metrics); value && std::isfinite(*value)) info.value = value;
    return info;
}

void CheckpointStore::secureAdapterBase(Trainer& trainer) {
    const auto& plan = trainer.plan();
    const auto& model = plan.model;
    if (!plan.training.lora) return;
    const auto copy = baseCopyFolder(m_run.folder());
    m_baseIsCopy =
        fs::exists(copy) || model.weightFiles.empty() || !model.adapters.empty() || isCheckpointFolder(model.name);
    if (!m_baseIsCopy) {
        m_base = {model.name, model.revision};
        m_baseFingerprint = m_run.info().model["fingerprint"];
        return;
    }
    if (!fs::exists(copy))
        replaceFolder(copy, [&](const fs::path& folder) {
            saveModel(folder, model, plan.labels, trainer.learner().weights(), plan.training.lora);
        });
    m_base = {.name = copy.string()};
    m_baseFingerprint = fingerprint(openModel(copy.string(), "", {}));
}

void CheckpointStore::writeModel(const fs::path& folder, const Plan& plan, const Snapshot& snapshot,
                                 CheckpointInfo& info) const {
    const auto& lora = plan.training.lora;
    const bool adapterOnly = lora && plan.config.checkpoint.peftOnly;
    auto weights = snapshot.frozen;
    weights.insert(snapshot.trained.begin(), snapshot.trained.end());
    if (!adapterOnly) saveModel(folder, plan.model, plan.labels, weights, lora);
    if (!lora) return;
    // Merged weights cannot be taken apart again, so the adapter is kept beside them.
    const auto adapterFolder = adapterOnly ? folder : folder / "adapter";
    fs::create_directories(adapterFolder);
    saveAdapter(adapterFolder, plan.model, plan.labels, snapshot.trained, *lora, m_base);
    syncFolder(adapterFolder);
    info.baseFingerprint = m_baseFingerprint;
    if (m_baseIsCopy) info.baseFolder = fs::path(m_base.name).lexically_relative(folder).generic_string();
}

CheckpointStore::Changes CheckpointStore::write(const Plan& plan, const Snapshot& snapshot, CheckpointInfo info) const {
    const auto target = m_folder / info.name;
    if (fs::is_symlink(target) || (fs::exists(target) && !isCheckpointFolder(target)))
        throw Error({.file = target,
                     .cause = "A checkpoint is due here, but this is not one of Trainyard's to replace",
                     .remedy = "Move it away, then resume"});
    for (const auto& other : list()) info.sequence = std::max(info.sequence, other.sequence + 1);
    m_run.syncEvents();  // so that no checkpoint is ever ahead of the curves
    const auto turn = takeTurn(plan);
    replaceFolder(target, [&](const fs::path& folder) {
        writeModel(folder, plan, snapshot, info);
        if (info.resumable) writeState(folder, snapshot);
        writeCheckpointInfo(folder, info);
        if (isPinned(target)) setPinned({.kind = info.kind, .folder = folder}, true);
    });
    auto changes = removeSurplus(plan.config.checkpoint, info.step);
    changes.insert(changes.begin(), {.step = info.step, .name = info.name});
    return changes;
}

CheckpointStore::Changes CheckpointStore::removeSurplus(const CheckpointConfig& policy, std::int64_t step) const {
    Changes changes;
    for (const auto& info : surplus(list(), policy)) {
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

void CheckpointStore::loadWeights(Trainer& trainer, const CheckpointInfo& info) const {
    trainer.notify(&Callback::onLoadModel);
    const auto turn = takeTurn(trainer.plan());
    const auto adapter = fs::exists(info.folder / "adapter") ? info.folder / "adapter" : info.folder;
    restoreTrainable(trainer.learner(), *trainer.plan().model.family,
                     trainer.plan().training.lora ? adapter / "adapter_model.safetensors"
                                                  : info.folder / "model.safetensors");
}

void CheckpointStore::resume(Trainer& trainer, const CheckpointInfo& info) const {
    loadWeights(trainer, info);
    const auto turn = takeTurn(trainer.plan());
    try {
        auto pending =
            fs::exists(info.folder / pendingFile) ? readSafetensors(info.folder / pendingFile) : NamedTensors();
        const auto logits = pending.extract(epochLogitsName);
        trainer.restoreState(readVersionedJson(info.folder / stateFile, stateVersion),
                             logits ? toFloats(logits.mapped()) : std::vector<float>());
        trainer.learner().setGradients(pending);
        trainer.learner().setOptimizerState(readSafetensors(info.folder / optimizerFile));
    } catch (const Error&) {
        throw;
    } catch (const std::exception& error) {
        throw InputError({.file = info.folder,
                          .cause = "This checkpoint cannot be resumed: " + problemOf(error).cause,
                          .remedy = "Choose another with --from"});
    }
}

}

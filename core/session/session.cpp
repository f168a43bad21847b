#include "core/session/session.h"

#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/cluster/following.h"
#include "core/cluster/launching.h"
#include "core/config/config_file.h"
#include "core/federation/parties.h"
#include "core/train/overview.h"
#include "core/train/callbacks/checkpointing.h"
#include "core/train/callbacks/early_stopping.h"
#include "core/train/callbacks/reporting.h"
#include "core/train/callbacks/pause_and_save.h"
#include "core/train/restoring.h"
#include "core/train/run_identity.h"

#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// Ties a trainer to a run folder.
class Session {
public:
    Session(const Plan& plan, Learner& learner, RunWriter& run, const RunHooks& hooks, std::shared_ptr<Party> party)
        : m_plan(plan), m_run(run), m_hooks(hooks), m_party(std::move(party)), m_store(run),
          m_loadBest(std::make_shared<LoadBest>(m_store)),
          m_trainer(
              plan, learner, callbacks(), [this](const Event& event) { report(event); }, hooks.watcher,
              m_party ? m_party->updates() : nullptr) {
        if (m_party) m_party->settleIn(run.folder());
    }

    void restore(const std::optional<CheckpointInfo>& start) { resumeFrom(m_trainer, start ? start->folder : ""); }

    RunSummary run() {
        try {
            m_trainer.setExtensions(m_run.info().extensions);
            m_run.rewind(m_trainer.state().step, m_trainer.state().evaluations);
            setStatus(RunStatus::Running);
            introduce();
            setStatus(m_trainer.run() && scoreTestRows() ? RunStatus::Finished : RunStatus::Stopped);
            m_plan.group->inRun = false;
        } catch (const std::exception& error) {
            markFailed(describe(problemOf(error)));
            throw;
        }
        return summarizeRun(m_run.folder());
    }

private:
    Callbacks callbacks() {
        Callbacks all{std::make_shared<ProgressReport>(), std::make_shared<TrainingMonitor>(),
                      std::make_shared<Checkpointing>(m_store)};
        if (const auto& stopping = m_plan.config.earlyStopping; stopping.enabled)
            all.push_back(std::make_shared<EarlyStopping>(stopping, m_plan.stoppingMonitor));
        all.push_back(m_loadBest);
        if (m_party) all.push_back(m_party);
        all.insert(all.end(), m_hooks.callbacks.begin(), m_hooks.callbacks.end());
        if (m_hooks.control) all.push_back(std::make_shared<PauseAndSave>(*m_hooks.control, m_store, m_hooks.watcher.stop));
        return all;
    }

    void report(const Event& event) {
        m_run.record(event);
        if (m_hooks.onEvent) m_hooks.onEvent(event);
    }

    void setStatus(RunStatus status, const std::string& error = "") {
        auto& info = m_run.info();
        info.status = status;
        info.error = error;
        info.steps = m_trainer.state().step;
        info.metrics = m_trainer.state().latest;
        mergeResults(info.metrics, m_testResults);
        m_run.saveInfo();
        report(StatusEvent{status, info.steps, m_plan.steps.total, m_run.folder(), m_plan.steps.updatesPerEpoch});
    }

    void markFailed(const std::string& reason) {
        m_store.waitForSaves();
        try {
            setStatus(RunStatus::Failed, reason);
            m_run.record(MessageEvent{.text = "Error: " + reason});
        } catch (const std::exception&) {
            return;  // with the disk full this fails too, and the run then shows as interrupted
        }
    }

    void introduce() {
        const auto step = m_trainer.state().step;
        if (step == 0 && m_plan.train.size() > 0) m_trainer.log(modelSummary(m_plan, m_trainer.learner()));
        for (const auto& line : overview(m_plan, m_trainer.learner())) m_trainer.log(line);
        auto warnings = m_plan.warnings;
        const auto folder = m_run.claimCheckpointFolder();
        if (const auto room = freeSpace(folder) + folderSize(folder); room < diskNeeded(m_plan, m_trainer.learner()))
            warnings.push_back(
                std::format("There is room for only {} of checkpoints in {}", formatBytes(room), folder.string()));
        for (const auto& warning : warnings) report(MessageEvent{.text = warning, .isWarning = true});
    }

    // False if it was stopped.
    bool scoreTestRows() {
        if (m_plan.test.size() == 0) return true;
        const auto& state = m_trainer.state();
        const auto& best = m_loadBest->loaded();
        Measurement measured;
        try {
            measured = m_trainer.task().measure(m_trainer.learner(), Split::Test,
                                                best ? best->threshold : state.threshold, m_hooks.watcher);
        } catch (const Stopped&) {
            return false;
        }
        mergeResults(m_testResults, measured.metrics, "test_");
        Json stored{{"format_version", 1}};
        stored.update(measured.report);
        replaceFile(m_run.folder() / "test_report.json", jsonText(stored));
        report(EvalEvent{state.step, state.epoch + (state.batch > 0 ? 1 : 0), m_trainer.seconds(), true, m_testResults,
                         measured.samples});
        m_trainer.log(
            std::format("Test, with {}: {}", best ? best->name : "the final weights",
                        headline(m_testResults, m_plan.labels.multiLabel ? Strings{"test_f1_micro"} : Strings())));
        return true;
    }

    const Plan& m_plan;
    RunWriter& m_run;
    const RunHooks& m_hooks;
    std::shared_ptr<Party> m_party;
    CheckpointStore m_store;
    std::shared_ptr<LoadBest> m_loadBest;
    Trainer m_trainer;
    Results m_testResults;
};

void checkCheckpointFolderIsFree(const Config& config) {
    const auto& folder = config.checkpoint.folder;
    if (folder.empty()) return;
    if (isLocked(runLockFile(folder)) || !listCheckpoints(folder).empty() || fs::exists(folder / "last"))
        throw config.errorAt("checkpoint.folder",
                             std::format("checkpoint.folder is {}, which another run uses", folder.string()),
                             "Name a new folder, or leave it out");
}

std::optional<CheckpointInfo> startingPoint(const ResumedRun& request, RunWriter& run, Strings& warnings) {
    auto listed = listCheckpoints(run.claimCheckpointFolder(), &warnings);
    std::erase_if(listed, [&](const CheckpointInfo& info) { return info.runId != run.info().id; });
    auto start = request.from.empty() ? newestResumable(listed) : checkpointNamed(listed, request.from);
    // A run that died before its first save can begin again. Any other would lose its work that way.
    const bool neverSaved =
        warnings.empty() && run.info().status != RunStatus::Finished && run.info().status != RunStatus::Stopped;
    if (start ? start->resumable : neverSaved) return start;
    throw InputError(
        {.file = start ? start->folder : run.folder(),
         .cause = start ? "This checkpoint holds only weights, so it cannot be resumed"
                        : join(warnings, " ") + (warnings.empty() ? "" : " ") + "This run has no resumable checkpoint",
         .remedy = "Start a new run from its weights, with model.base set to it"});
}

// If the base model's folder is gone, the run's own files do as well: a checkpoint holds all the weights.
fs::path standInForModel(const Config& config, const fs::path& run, const std::optional<CheckpointInfo>& start) {
    if (!fs::path(config.model.base).is_absolute() || fs::exists(config.model.base)) return {};
    if (config.model.lora.enabled) return fs::exists(baseCopyFolder(run)) ? baseCopyFolder(run) : fs::path();
    return start ? start->folder : fs::path();
}

void extend(Plan& plan, RunInfo& info, std::int64_t moreEpochs) {
    auto& config = plan.config;
    const auto reached = info.status == RunStatus::Finished ? divideRoundingUp(info.steps, plan.steps.updatesPerEpoch)
                                                            : plan.steps.epochs;
    config.train.epochs = reached + moreEpochs;
    config.train.maxSteps = 0;
    // The warm-up has been and gone, and must not stretch with the run.
    config.schedule.warmupSteps = plan.steps.warmup;
    config.schedule.warmupProportion = 0;
    plan.steps = countSteps(config, plan.train.size());
    ++info.extensions;
}

// run.json goes first and says that config.yaml is behind it, so a kill between the two loses nothing.
void storeSettings(RunWriter& run, const Plan& plan, const RunInfo& now) {
    auto& info = run.info();
    const auto file = run.folder() / "config.yaml";
    const auto settings = settingsOf(plan.config);
    const bool changed = info.settings != Facts(settings.begin(), settings.end());
    if (!changed && info.outdatedConfig.empty() && fs::exists(file)) return;
    info.name = now.name;
    info.status = RunStatus::Running;
    info.settings = {settings.begin(), settings.end()};
    info.totalSteps = plan.steps.total;
    info.outdatedConfig = fs::exists(file) ? sha256OfFile(file) : "";
    run.saveInfo();
    replaceFile(file, toYaml(plan.config));
    info.outdatedConfig.clear();
}

// Under mpirun the job's size says how many batches make a step.
void takeJobSize(Config& config, const Group& group) {
    auto& processes = config.train.processes;
    if (processes > 1 && processes != group.size())
        throw config.errorAt("train.processes",
                             std::format("train.processes is {}, but {} were started", processes, group.size()),
                             "Leave it out: mpirun's number is used");
    processes = group.size();
}

}

RunSummary train(const NewRun& request, const RunHooks& hooks) {
    auto config = request.config;
    if (!request.folder.empty()) checkFolderIsFree(request.folder);
    checkCheckpointFolderIsFree(config);
    if (hooks.group) takeJobSize(config, *hooks.group);
    if (onlyAverages(config)) return averageWithoutModel(request, hooks);
    const auto party = makeParty(config, hooks);
    if (!hooks.group && config.train.processes > 1) return trainInRanks(request, hooks);

    PlanOptions options{.monitor = hooks.monitor, .group = hooks.group ? hooks.group : &alone()};
    if (party) party->agree(config, options, {});
    auto plan = makePlan(config, hooks.watcher, options);
    hooks.watcher.report({"Loading the model"});
    const auto learner = makeLearner(plan);
    hooks.watcher.report({"Starting"});
    announceRun(plan, options, *learner, 0);
    const auto folder =
        resolvePath(request.folder.empty() ? newRunFolder(request.parent, plan.config.name) : request.folder);
    RunWriter run(folder, describeRun(plan, folder), toYaml(plan.config));
    Session session(plan, *learner, run, hooks, party);
    session.restore(std::nullopt);
    return session.run();
}

RunSummary resume(const ResumedRun& request, const RunHooks& hooks) {
    auto writer = std::make_unique<RunWriter>(resolvePath(request.folder));
    auto& run = *writer;
    auto& info = run.info();
    auto config = storedConfig(run.folder(), info);
    for (const auto& assignment : request.assignments) assign(config, assignment);
    checkSameSettings(info, config);
    checkSameFiles(info, config);
    if (config.federation.enabled && (request.moreEpochs > 0 || (config.coordinates() && !request.from.empty())))
        throw InputError({.cause = "A federation goes on only from where it is, for the rounds that were agreed",
                          .remedy = "Start a new one, with model.base set to this run"});
    if (info.status == RunStatus::Finished && request.moreEpochs == 0 && request.from.empty()) {
        if (hooks.onEvent)
            hooks.onEvent(
                MessageEvent{.text = "This run is finished already. Add --more-epochs N to train it further"});
        return summarizeRun(run.folder());
    }

    if (onlyAverages(config)) return resumeAveraging(run, config, hooks);
    const auto party = makeParty(config, hooks);
    // The number that the run began with decides its batches. Any other only shares them out differently.
    const auto processes = std::exchange(config.train.processes, configFrom(info.settings).train.processes);
    if (!hooks.group && processes > 1) {
        writer.reset();
        return resumeInRanks(request, processes, hooks);
    }

    info.checkpointFolder = storedCheckpointFolder(config, run.folder());
    Strings warnings;
    const auto start = startingPoint(request, run, warnings);
    PlanOptions options{hooks.monitor, info.monitor, info.model["revision"],
                        standInForModel(config, run.folder(), start)};
    if (hooks.group) options.group = hooks.group;
    if (party) party->agree(config, options, run.folder());
    auto plan = makePlan(config, hooks.watcher, options);
    auto now = describeRun(plan, run.folder());
    if (!options.modelStandIn.empty()) now.model = info.model;
    checkSameModelAndLabels(info, now, plan.config);
    if (now.hardware != info.hardware || now.versions != info.versions)
        warnings.emplace_back(
            "The processor, device, precision, thread count, ranks or version is not what the run started with, so "
            "its results may differ in their last digits");
    if (request.moreEpochs > 0) extend(plan, info, request.moreEpochs);

    hooks.watcher.report({"Loading the model"});
    const auto learner = makeLearner(plan);
    plan.warnings.insert(plan.warnings.end(), warnings.begin(), warnings.end());
    plan.notes = {start ? std::format("Resuming from {} at step {}", start->name, start->step)
                        : "There is no resumable checkpoint yet, so the run starts again"};
    announceRun(plan, options, *learner, info.extensions);
    Session session(plan, *learner, run, hooks, party);
    session.restore(start);
    storeSettings(run, plan, now);
    return session.run();
}

}

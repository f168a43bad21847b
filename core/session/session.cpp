#include "core/session/session.h"

#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/cluster/announcement.h"
#include "core/config/config_file.h"
#include "core/federation/role.h"
#include "core/session/leader_session.h"
#include "core/session/plain_averaging.h"
#include "core/session/ranks.h"
#include "core/session/resume_point.h"
#include "core/store/checkpoint_folder.h"
#include "core/tasks/data_location.h"
#include "core/train/decoder_timings.h"
#include "core/train/overview.h"
#include "core/train/run_corrections.h"
#include "core/train/run_data.h"
#include "core/train/run_identity.h"

#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

std::shared_ptr<FederationRole> roleFor(const Config& config, const RunHooks& hooks) {
    return makeFederationRole(config,
                              {.watcher = hooks.watcher, .onEvent = hooks.onEvent, .inMpiJob = hooks.group != nullptr});
}

void checkCheckpointFolderIsFree(const Config& config) {
    const auto& folder = config.checkpoint.folder;
    if (folder.empty()) return;
    if (isLocked(runLockFile(folder)) || !listCheckpoints(folder).empty() || fs::exists(folder / "last"))
        throw config.errorAt("checkpoint.folder",
                             std::format("checkpoint.folder is {}, which another run uses", folder.string()),
                             "Name a new folder, or leave it out");
}

// If the base model's folder is gone, the run's own files replace it, since a checkpoint holds all the weights.
fs::path standInForModel(const Config& config, RunWriter& run, const std::optional<CheckpointInfo>& start) {
    if (!fs::path(config.model.base).is_absolute() || fs::exists(config.model.base)) return {};
    if (!config.model.lora.enabled) return start ? start->folder : fs::path();
    const auto copy = baseCopyFolder(run.folder(), run.info().id, run.claimCheckpointFolder());
    return fs::exists(copy) ? copy : fs::path();
}

void extend(Plan& plan, RunInfo& info, std::int64_t moreEpochs) {
    auto& config = plan.config;
    const auto reached = info.status == RunStatus::Finished ? divideRoundingUp(info.steps, plan.steps.updatesPerEpoch)
                                                            : plan.steps.epochs;
    config.train.epochs = reached + moreEpochs;
    config.train.maxSteps = 0;
    // The warm-up is over, so it keeps its length when the run gets longer.
    config.schedule.warmupSteps = plan.steps.warmup;
    config.schedule.warmupProportion = 0;
    plan.steps = countSteps(config, plan.train.size());
    ++info.extensions;
}

// run.json is written first, and marks config.yaml as outdated, so a kill between the two writes loses nothing.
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
    replaceFile(file, toYamlWithReasons(plan.config, info.choices));
    info.outdatedConfig.clear();
}

// Says what a decoder's run will take. If its weights have yet to be downloaded, that is said at once, so that the user
// can stop first.
void forecastDecoderRun(Plan& plan, const RunHooks& hooks) {
    if (!plan.model.spec.isDecoder() || plan.train.size() == 0) return;
    const double seconds = estimateSeconds(plan, measureDecoderTimings(plan, hooks.watcher)) / plan.group->size();
    plan.notes.push_back("Time: about " + formatEstimate(seconds));
    if (!plan.model.weightsPending || !hooks.onEvent) return;
    for (const auto& line : {memoryLine(plan), plan.notes.back(), downloadLine(plan)})
        hooks.onEvent(MessageEvent{.text = line});
}

// Under mpirun, train.processes is the size of the job.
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
    const auto role = roleFor(config, hooks);
    if (!hooks.group && config.train.processes > 1) return trainInRanks(request, hooks);

    PlanInputs inputs{.config = config,
                      .options = {.monitor = hooks.monitor, .group = hooks.group ? hooks.group : &alone()}};
    if (role) inputs = role->negotiate(inputs, RunStart::New);
    inputs.options.keepsRows = true;
    inputs.options.postponesWeights = true;
    auto plan = makePlan(inputs.config, hooks.watcher, inputs.options);
    forecastDecoderRun(plan, hooks);
    fetchWeights(plan, hooks.watcher);
    hooks.watcher.report({"Loading the model"});
    const auto learner = makeLearner(plan);
    hooks.watcher.report({"Starting"});
    announceRun(plan, inputs.options, *learner, 0);
    const auto folder =
        resolvePath(request.folder.empty() ? newRunFolder(request.parent, plan.config.name) : request.folder);
    RunWriter run(folder, describeRun(plan, folder), toYamlWithReasons(plan.config, plan.choices), plan.corrections);
    LeaderSession session(plan, *learner, run, hooks, role);
    session.restore({});
    return session.run();
}

RunSummary resume(const ResumedRun& request, const RunHooks& hooks) {
    auto writer = std::make_unique<RunWriter>(resolvePath(request.folder));
    auto& run = *writer;
    auto& info = run.info();
    auto config = storedConfig(run.folder(), info);
    for (const auto& assignment : request.assignments) assign(config, assignment);
    useSplitsOfFolder(config.data, info);
    checkSameSettings(info, config);
    const auto moves = findMovedFiles(config, run.folder(), info);
    restoreHubSplits(config.data, hooks.watcher);
    checkSameFiles(info, config);
    checkFederatedResume(config, request.moreEpochs > 0, !request.from.empty());
    if (info.status == RunStatus::Finished && request.moreEpochs == 0 && request.from.empty()) {
        if (hooks.onEvent)
            hooks.onEvent(
                MessageEvent{.text = "This run is finished already. Add --more-epochs N to train it further"});
        return summarizeRun(run.folder());
    }

    config.data.storedCorrections = storedCorrectionsOf(run.folder(), info);
    if (onlyAverages(config)) return resumeAveraging(run, config, hooks);
    const auto role = roleFor(config, hooks);
    // The process count that the run began with fixes its batches. Another count only splits each batch differently.
    const auto processes = std::exchange(config.train.processes, configFrom(info.settings).train.processes);
    if (!hooks.group && processes > 1) {
        writer.reset();
        return resumeInRanks(request, processes, hooks);
    }

    Strings warnings;
    const auto point = settleResumePoint(request, run, config, warnings);
    const auto& start = point.start;
    PlanInputs inputs{.config = config,
                      .options = {.monitor = hooks.monitor,
                                  .previousMonitor = info.monitor,
                                  .modelRevision = info.model["revision"],
                                  .modelStandIn = standInForModel(config, run, start),
                                  .group = hooks.group ? hooks.group : &alone(),
                                  .settingsAreResolved = true}};
    if (request.moreEpochs > 0 && config.train.folds > 0 && start && inputs.options.modelStandIn == start->folder)
        throw config.errorAt(
            "model.base",
            std::format("Cross-validating further needs the base model, and {} is gone", config.model.base),
            "If it has moved, add --set model.base=PATH");
    if (role) inputs = role->negotiate(inputs, RunStart::Resumed);
    inputs.options.keepsRows = true;
    auto plan = makePlan(inputs.config, hooks.watcher, inputs.options);
    auto now = describeRun(plan, run.folder());
    if (!inputs.options.modelStandIn.empty() ||
        (now.model != info.model && hasFingerprint(plan.model, info.model["fingerprint"], hooks.watcher)))
        now.model = info.model;
    checkSameModelAndLabels(info, now, plan.config);
    if (now.hardware != info.hardware || now.versions != info.versions)
        warnings.emplace_back(
            "The processor, device, precision, thread count, ranks or version is not what the run started with, so "
            "its results may differ in their last digits");
    if (request.moreEpochs > 0) extend(plan, info, request.moreEpochs);

    hooks.watcher.report({"Loading the model"});
    const auto learner = makeLearner(plan);
    plan.warnings.insert(plan.warnings.end(), warnings.begin(), warnings.end());
    plan.notes = moves;
    plan.notes.push_back(start ? std::format("Resuming from {} at step {}", start->name, start->step)
                               : "There is no resumable checkpoint yet, so the run starts again");
    announceRun(plan, inputs.options, *learner, info.extensions);
    LeaderSession session(plan, *learner, run, hooks, role);
    session.restore(start ? start->folder : fs::path());
    storeSettings(run, plan, now);
    commitResumePoint(point, run);
    return session.run();
}

}

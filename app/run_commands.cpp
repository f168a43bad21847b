#include "app/commands.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/config/config_file.h"
#include "core/config/example.h"
#include "core/config/reference.h"
#include "core/data/table.h"
#include "core/train/briefing.h"
#include "core/train/session.h"

#include <format>

namespace trainyard::app {
namespace {

namespace fs = std::filesystem;

Config configOf(const Options& options) {
    if (isDataFile(options.subject))
        throw InputError({.file = options.subject,
                          .cause = "This is data, not a configuration",
                          .remedy = std::format("Write a .yaml file that holds: data: {{train: {}}}",
                                                fs::path(options.subject).filename().string())});
    const bool isExample = options.subject == "example" && !fs::is_regular_file(options.subject);
    return loadConfig(isExample ? unpackExample() : fs::path(options.subject), options.assignments);
}

RunHooks hooksFor(Terminal& terminal) {
    return {.watcher = terminal.watcher(), .onEvent = [&](const Event& event) { terminal.show(event); }};
}

Json valueJson(const CheckpointInfo& checkpoint) { return checkpoint.value.value_or(NAN); }

Json bestJson(const RunSummary& run) {
    if (!run.best) return {};
    return {{"name", run.best->name}, {"monitor", run.best->monitor}, {"value", valueJson(*run.best)}};
}

Reply replyFor(const RunSummary& run, const Options& options, Terminal& terminal) {
    const bool stopped = run.info.status == RunStatus::Stopped;
    if (stopped) terminal.say("To go on: trainyard --batch resume " + run.folder.string());
    const auto code = stopped ? StoppedByUser : Done;
    if (options.json)
        return {jsonText({{"run", run.folder.string()},
                          {"status", statusName(run.info.status)},
                          {"steps", run.info.steps},
                          {"metrics", toJson(run.info.metrics)},
                          {"best", bestJson(run)}}),
                code};
    auto text = std::format("{} after {}: {}\n", stopped ? "Stopped" : "Finished", countOf(run.info.steps, "step"),
                            run.folder.string());
    if (run.best) text += std::format("Best checkpoint: {}\n", run.best->name);
    return {printable(text), code};
}

}

Reply trainCommand(const Options& options, Terminal& terminal) {
    return replyFor(train({.config = configOf(options), .folder = options.output}, hooksFor(terminal)), options,
                    terminal);
}

Reply resumeCommand(const Options& options, Terminal& terminal) {
    const ResumedRun request{options.subject, options.from, options.moreEpochs, options.assignments};
    return replyFor(resume(request, hooksFor(terminal)), options, terminal);
}

Reply checkCommand(const Options& options, Terminal& terminal) {
    auto plan = makePlan(configOf(options), terminal.watcher());
    const auto learner = makeLearner(plan);
    terminal.warn(plan.warnings);
    if (!options.json)
        return {printable(std::format("{}\n{}\nLabels: {}\n", modelSummary(plan, *learner),
                                      join(briefing(plan, *learner), "\n"), listOf(plan.labels.names, 100)))};
    return {
        jsonText({{"task", plan.config.task},
                  {"rows", {{"train", plan.train.size()}, {"valid", plan.valid.size()}, {"test", plan.test.size()}}},
                  {"labels", plan.labels.names},
                  {"total_steps", plan.steps.total},
                  {"warmup_steps", plan.steps.warmup},
                  {"warnings", plan.warnings},
                  {"notes", plan.notes},
                  {"monitor", plan.checkpointMonitor.metric},
                  {"disk_bytes", diskNeeded(plan, *learner)}})};
}

Reply checkpointsCommand(const Options& options, Terminal& terminal) {
    if (!fs::is_directory(options.subject))
        throw InputError({.file = options.subject, .cause = "There is no such folder", .remedy = "Name a run folder"});
    if (!options.toDelete.empty()) {
        const auto deleted = deleteCheckpoint(options.subject, options.toDelete);
        terminal.say(std::format("Deleted {}, freeing {}", deleted.name, formatBytes(deleted.bytes)));
    }
    Strings problems;
    const auto listed = listCheckpoints(options.subject, &problems);
    terminal.warn(problems);
    auto json = Json::array();
    std::vector<Strings> rows{{"Name", "Kind", "Monitor", "Value", "Rank", "Epoch", "Step", "Size", "Resumable"}};
    for (const auto& each : listed) {
        json.push_back({{"name", each.name},
                        {"kind", kindName(each.kind)},
                        {"epoch", each.epoch},
                        {"step", each.step},
                        {"monitor", each.monitor},
                        {"value", valueJson(each)},
                        {"rank", each.rank > 0 ? Json(each.rank) : Json()},
                        {"bytes", each.bytes},
                        {"resumable", each.resumable}});
        rows.push_back({each.name, kindName(each.kind), each.monitor, formatMetric(each.value.value_or(NAN)),
                        each.rank > 0 ? std::to_string(each.rank) : "-", std::to_string(each.epoch),
                        std::to_string(each.step), formatBytes(each.bytes), each.resumable ? "yes" : "no"});
    }
    if (options.json) return {jsonText(json)};
    return {listed.empty() ? "There are no checkpoints.\n" : formatTable(rows, 3)};
}

Reply runsCommand(const Options& options, Terminal& terminal) {
    Strings problems;
    const auto runs = listRuns(options.subject, &problems);
    terminal.warn(problems);
    auto json = Json::array();
    std::vector<Strings> rows{{"Run", "Name", "Status", "Monitor", "Best"}};
    for (const auto& run : runs) {
        const auto status = statusName(run.info.status);
        json.push_back(
            {{"run", run.folder.string()}, {"name", run.info.name}, {"status", status}, {"best", bestJson(run)}});
        rows.push_back({run.folder.filename().string(), run.info.name, status, run.info.monitor,
                        formatMetric(run.best ? run.best->value.value_or(NAN) : NAN)});
    }
    if (options.json) return {jsonText(json)};
    return {runs.empty() ? "There are no runs.\n" : formatTable(rows, 4)};
}

Reply referenceCommand(const Options& /*options*/, Terminal& /*terminal*/) { return {configurationReference()}; }

}

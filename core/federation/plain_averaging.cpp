#include "core/base/files.h"
#include "core/base/timing.h"
#include "core/config/config_file.h"
#include "core/federation/parties.h"
#include "core/federation/server.h"
#include "core/train/run_identity.h"

#include <format>

namespace trainyard {
namespace {

using namespace federation;

RunSummary runRounds(RunWriter& run, const FederationConfig& settings, Server& server,
                     const std::set<std::string>& joined, const RunHooks& hooks) {
    auto& info = run.info();
    const EventSink report = [&](const Event& event) {
        run.record(event);
        if (hooks.onEvent) hooks.onEvent(event);
    };
    const auto setStatus = [&](RunStatus status, const std::string& error = "") {
        info.status = status;
        info.error = error;
        run.saveInfo();
        report(StatusEvent{status, info.steps, settings.rounds, run.folder(), 1});
    };
    const auto latest = latestStep(run.folder()).value_or(StepEvent());
    info.steps = latest.step;
    run.rewind(info.steps, info.steps);
    setStatus(RunStatus::Running);
    try {
        const auto book = std::make_shared<RoundBook>(run.folder() / "federation", settings, joined, std::nullopt);
        server.open(book);
        report(MessageEvent{"Listening on " + settings.address});
        for (double seconds = latest.seconds; info.steps < settings.rounds;) {
            RoundSummary round;
            seconds += secondsFor([&] { round = book->close(info.steps + 1, hooks.watcher, report); });
            info.steps = round.round;
            report(StepEvent{round.round, round.round, round.loss, NAN, NAN, seconds});
            report(MessageEvent{std::format("Round {} is the average of {}", round.round,
                                            listOf({round.sites.begin(), round.sites.end()}))});
            info.metrics = book->reported(round, hooks.watcher, report);
            info.metrics.emplace_back("loss", round.loss);
            report(EvalEvent{round.round, round.round, seconds, false, info.metrics});
            run.syncEvents();
        }
        book->finish(hooks.watcher, report);
        setStatus(RunStatus::Finished);
    } catch (const Stopped&) {
        setStatus(RunStatus::Stopped);
    } catch (const std::exception& error) {
        setStatus(RunStatus::Failed, describe(problemOf(error)));
        throw;
    }
    return summarizeRun(run.folder());
}

}

RunSummary averageWithoutModel(const NewRun& request, const RunHooks& hooks) {
    auto config = request.config;
    config.name = config.runName();
    config.data = {};
    Roster roster({.rounds = config.federation.rounds}, false);
    const auto server = locatingErrors(config, [&] { return std::make_unique<Server>(config.federation, roster); });
    roster.settle(config.federation, hooks.watcher);

    auto info = newRunInfo(config);
    info.totalSteps = config.federation.rounds;
    RunWriter run(resolvePath(request.folder.empty() ? newRunFolder(request.parent, config.name) : request.folder),
                  info, toYaml(config));
    replaceFile(run.folder() / "labels.json", jsonText({{"format_version", 1}, {"labels", roster.terms().labels}}));
    return runRounds(run, config.federation, *server, roster.sites(), hooks);
}

RunSummary resumeAveraging(RunWriter& run, const Config& config, const RunHooks& hooks) {
    Roster roster(
        {.labels = readVersionedJson(run.folder() / "labels.json", 1).at("labels"), .rounds = config.federation.rounds},
        true);
    const auto server = locatingErrors(config, [&] { return std::make_unique<Server>(config.federation, roster); });
    return runRounds(run, config.federation, *server, {}, hooks);
}

}

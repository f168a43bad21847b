#include "core/cluster/launching.h"

#include "core/base/files.h"
#include "core/base/processes.h"
#include "core/comm/failure.h"
#include "core/config/config_file.h"

#include <format>
#include <iostream>
#include <thread>

namespace trainyard {
namespace {

constexpr std::size_t mostQuotedLines = 4;

class Launcher {
public:
    Launcher(std::int64_t processes, const RunHooks& hooks) : m_hooks(hooks) {
        if (!hooks.callbacks.empty() || hooks.monitor)
            throw InputError({.key = "train.processes",
                              .cause = "Callbacks cannot follow a run into other processes",
                              .remedy = "Start this program with mpirun, and set RunHooks::group"});
        try {
            m_ranks.emplace(Strings{"mpirun", "--oversubscribe", "--bind-to", "none", "-n", std::to_string(processes),
                                    (programFile().parent_path() / "trainyard").string(), "--batch", "rank"},
                            Strings{"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"});
        } catch (const Error& error) {
            throw InputError({.key = "train.processes",
                              .cause = error.problem().cause,
                              .remedy =
                                  "Install Open MPI (openmpi-bin on Debian and Ubuntu, openmpi on Fedora), or set "
                                  "train.processes to 1"});
        }
    }

    RunSummary run(const Json& job) {
        m_ranks->send(jsonText(job, -1));
        while (const auto lines = m_ranks->receive(std::chrono::milliseconds(50))) {
            for (const auto& line : *lines) take(line);
            passOnOrders();
        }
        m_ranks.reset();
        if (m_end.contains("failure")) throwFailure(m_end["failure"]);
        if (m_end.contains("run")) return summarizeRun(m_end["run"].get<std::string>());
        throw Error({.cause = "A rank ended before the run did, so all were stopped. " + join(m_otherLines, " "),
                     .remedy = m_run.empty() ? "" : "To go on: trainyard --batch resume " + m_run.string()});
    }

private:
    void take(const std::string& line) {
        const auto news = Json::parse(line, nullptr, false);
        if (!news.is_object()) {
            if (m_otherLines.size() < mostQuotedLines && line.find_first_not_of("- ") != std::string::npos)
                m_otherLines.emplace_back(trimmed(line));
        } else if (news.contains("task")) {
            if (m_hooks.watcher.onProgress) m_hooks.watcher.onProgress({news["task"], news["done"], news["total"]});
        } else if (news.contains("message")) {
            report(MessageEvent{news["message"], news["warning"]});
        } else if (auto event = parseEvent(line)) {
            if (auto* status = std::get_if<StatusEvent>(&*event))
                status->folder = m_run = news["folder"].get<std::string>();
            report(*event);
        } else {
            m_end = news;
        }
    }

    void report(const Event& event) const {
        if (m_hooks.onEvent) m_hooks.onEvent(event);
    }

    void passOnOrders() {
        if (m_hooks.watcher.stop.stop_requested() && !std::exchange(m_stopped, true)) m_ranks->send("stop\n");
        if (!m_hooks.control) return;
        if (m_hooks.control->takeSaveOrder()) m_ranks->send("save\n");
        if (const bool paused = m_hooks.control->paused(); paused != std::exchange(m_paused, paused))
            m_ranks->send(paused ? "pause\n" : "continue\n");
    }

    const RunHooks& m_hooks;
    std::optional<ChildProcess> m_ranks;
    std::filesystem::path m_run;
    Json m_end;
    Strings m_otherLines;  // what mpirun or a failing rank says
    bool m_stopped = false;
    bool m_paused = false;
};

void tell(const Json& news) { std::cout << jsonText(news, -1) << std::flush; }

void tellEvent(const Event& event) {
    if (const auto* message = std::get_if<MessageEvent>(&event)) {
        tell({{"message", message->text}, {"warning", message->isWarning}});
        return;
    }
    auto news = Json::parse(eventLine(event));
    if (const auto* status = std::get_if<StatusEvent>(&event)) news["folder"] = status->folder.string();
    tell(news);
}

RunSummary carryOut(const Json& job, const RunHooks& hooks) {
    const std::filesystem::path folder = job.at("folder").get<std::string>();
    if (job.contains("settings"))
        return train({configFrom(job["settings"]), folder, job.at("parent").get<std::string>()}, hooks);
    return resume({folder, job.at("from"), job.at("more_epochs"), job.at("assignments")}, hooks);
}

}

RunSummary trainInRanks(const NewRun& request, const RunHooks& hooks) {
    auto config = request.config;
    config.name = config.runName();
    for (const auto& notice : config.notices)
        if (hooks.onEvent) hooks.onEvent(MessageEvent{notice, true});
    return locatingErrors(config, [&] {
        return Launcher(config.train.processes, hooks)
            .run({{"settings", chosenSettings(config)},
                  {"folder", request.folder.string()},
                  {"parent", request.parent.string()}});
    });
}

RunSummary resumeInRanks(const ResumedRun& request, std::int64_t processes, const RunHooks& hooks) {
    return Launcher(processes, hooks)
        .run({{"folder", request.folder.string()},
              {"from", request.from},
              {"more_epochs", request.moreEpochs},
              {"assignments", request.assignments}});
}

void serveLauncher(Group& group) {
    const auto job = Json::parse(readInputLine().value_or(""));
    const std::stop_source stop;
    const RunHooks hooks{
        .watcher = {stop.get_token(),
                    [](const Progress& progress) {
                        tell({{"task", progress.task}, {"done", progress.done}, {"total", progress.total}});
                    }},
        .onEvent = tellEvent,
        .control = std::make_shared<RunControl>(),
        .group = &group};
    std::thread([stop = stop, control = hooks.control]() mutable {
        for (auto order = readInputLine(); order && order != "stop"; order = readInputLine())
            order == "save" ? control->saveNow() : control->setPaused(order == "pause");
        stop.request_stop();
    }).detach();
    try {
        tell({{"run", carryOut(job, hooks).folder.string()}});
    } catch (const std::exception& error) {
        tell({{"failure", failureOf(error)}});
    }
}

}

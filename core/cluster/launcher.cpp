#include "core/cluster/launcher.h"

#include "core/base/files.h"
#include "core/base/processes.h"
#include "core/comm/failure.h"

#include <format>
#include <iostream>
#include <thread>

namespace trainyard {
namespace {

constexpr std::size_t mostQuotedLines = 4;

class Launcher {
public:
    Launcher(std::int64_t processes, const JobHooks& hooks) : m_hooks(hooks) {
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

    std::filesystem::path run(const Json& job) {
        m_ranks->send(jsonText(job, -1));
        while (const auto lines = m_ranks->receive(std::chrono::milliseconds(50))) {
            for (const auto& line : *lines) handleLine(line);
            relayCommands();
        }
        m_ranks.reset();
        if (m_result.contains("failure")) throwFailure(m_result["failure"]);
        if (m_result.contains("run")) return m_result["run"].get<std::string>();
        throw Error({.cause = "A rank ended before the run did, so all were stopped. " + join(m_otherLines, " "),
                     .remedy = m_run.empty() ? "" : "To go on: trainyard --batch resume " + m_run.string()});
    }

private:
    void handleLine(const std::string& line) {
        const auto message = fromJsonText(line);
        if (!message.is_object()) {
            if (m_otherLines.size() < mostQuotedLines && line.find_first_not_of("- ") != std::string::npos)
                m_otherLines.emplace_back(trimmed(line));
        } else if (message.contains("task")) {
            if (m_hooks.watcher.onProgress)
                m_hooks.watcher.onProgress({message["task"], message["done"], message["total"]});
        } else if (message.contains("message")) {
            report(MessageEvent{message["message"], message["warning"]});
        } else if (auto event = parseEvent(line)) {
            if (auto* status = std::get_if<StatusEvent>(&*event))
                status->folder = m_run = message["folder"].get<std::string>();
            report(*event);
        } else {
            m_result = message;
        }
    }

    void report(const Event& event) const {
        if (m_hooks.onEvent) m_hooks.onEvent(event);
    }

    void relayCommands() {
        if (m_hooks.watcher.stop.stop_requested() && !std::exchange(m_stopped, true)) m_ranks->send("stop\n");
        if (!m_hooks.control) return;
        if (m_hooks.control->takeSaveOrder()) m_ranks->send("save\n");
        if (const bool paused = m_hooks.control->paused(); paused != std::exchange(m_paused, paused))
            m_ranks->send(paused ? "pause\n" : "continue\n");
    }

    const JobHooks& m_hooks;
    std::optional<ChildProcess> m_ranks;
    std::filesystem::path m_run;
    Json m_result;
    Strings m_otherLines;  // what mpirun or a failing rank says
    bool m_stopped = false;
    bool m_paused = false;
};

void sendToLauncher(const Json& message) { std::cout << jsonText(message, -1) << std::flush; }

void sendEvent(const Event& event) {
    if (const auto* logged = std::get_if<MessageEvent>(&event)) {
        sendToLauncher({{"message", logged->text}, {"warning", logged->isWarning}});
        return;
    }
    auto message = Json::parse(eventLine(event));
    if (const auto* status = std::get_if<StatusEvent>(&event)) message["folder"] = status->folder.string();
    sendToLauncher(message);
}

}

std::filesystem::path launchJob(std::int64_t processes, const Json& job, const JobHooks& hooks) {
    return Launcher(processes, hooks).run(job);
}

void serveJob(const std::function<std::filesystem::path(const Json& job, const JobHooks& hooks)>& runJob) {
    const auto job = fromJsonText(readInputLine().value_or(""));
    const std::stop_source stop;
    const JobHooks hooks{
        .watcher = {stop.get_token(),
                    [](const Progress& progress) {
                        sendToLauncher({{"task", progress.task}, {"done", progress.done}, {"total", progress.total}});
                    }},
        .onEvent = sendEvent,
        .control = std::make_shared<RunControl>()};
    std::thread([stop = stop, control = hooks.control]() mutable {
        for (auto command = readInputLine(); command && command != "stop"; command = readInputLine()) {
            if (command == "save")
                control->saveNow();
            else
                control->setPaused(command == "pause");
        }
        stop.request_stop();
    }).detach();
    try {
        sendToLauncher({{"run", runJob(job, hooks).string()}});
    } catch (const std::exception& error) {
        sendToLauncher({{"failure", failureOf(error)}});
    }
}

}

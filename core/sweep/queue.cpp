#include "core/sweep/queue.h"

#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/store/comparison.h"
#include "core/store/run_writer.h"
#include "core/tasks/data_location.h"
#include "core/train/run_data.h"

#include <format>
#include <thread>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

constexpr int formatVersion = 1;
constexpr const char* queueFile = "queue.json";
constexpr const char* workerLock = ".queue-worker.lock";

QueuedRun entryFor(Config config, std::string folder, std::string sweep) {
    config.name = config.runName();
    auto settings = portableSettings(config);
    settings["data.reading_version"] = std::to_string(config.data.readingVersion);
    return {std::move(folder), config.name, std::move(sweep), std::move(settings)};
}

// An entry that the first release queued has to read and train as the runs before it did.
Facts withDefaultsOfItsVersion(Facts settings) {
    if (!settings.contains("data.reading_version")) settings.try_emplace("train.recipe", "plain");
    return withReadingVersion(std::move(settings));
}

// The sweep's earlier runs have the hashes by which data that has moved with the workspace is known.
Config configOfEntry(const QueuedRun& entry, const fs::path& workspace) {
    auto config = configFrom(entry.settings);
    const auto isMissing = [&](const auto& split) {
        const auto& path = config.data.*split.second;
        return !path.empty() && !fs::exists(path);
    };
    if (entry.sweep.empty() || std::ranges::none_of(splitFiles, isMissing)) return config;
    for (const auto& run : runsOfSweep(listRuns(workspace), entry.sweep)) findMissingData(config, run.folder, run.info);
    return config;
}

}

RunQueue::RunQueue(const fs::path& workspace) : m_workspace(resolvePath(workspace)) {}

std::vector<QueuedRun> RunQueue::entries() const {
    const auto file = m_workspace / queueFile;
    Entries entries;
    if (!fs::exists(file)) return entries;
    try {
        const auto json = readVersionedJson(file, formatVersion);
        for (const auto& run : json.at("runs"))
            entries.push_back({run.at("folder"), run.at("name"), run.at("sweep"),
                               withDefaultsOfItsVersion(run.at("settings").get<Facts>()), run.at("error")});
    } catch (const Json::exception& error) {
        throw InputError(
            {.file = file, .cause = std::string("This is damaged: ") + error.what(), .remedy = "Delete it"});
    }
    for (const auto& entry : entries)
        if (!isPlainName(entry.folder))
            throw InputError(
                {.file = file, .cause = std::format("{} is not a folder in this workspace", inQuotes(entry.folder))});
    return entries;
}

bool RunQueue::isBeingWorkedOn() const { return isLocked(m_workspace / workerLock); }

void RunQueue::change(const std::function<void(Entries&)>& edit) {
    fs::create_directories(m_workspace);
    OutputFile lock(m_workspace / ".queue.lock", OutputFile::Mode::Append);
    while (!lock.tryLock()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    auto all = entries();
    edit(all);
    auto runs = Json::array();
    for (const auto& run : all)
        runs.push_back({{"folder", run.folder},
                        {"name", run.name},
                        {"sweep", run.sweep},
                        {"settings", run.settings},
                        {"error", run.error}});
    replaceFile(m_workspace / queueFile, jsonText({{"format_version", formatVersion}, {"runs", runs}}));
}

void RunQueue::changeEntry(const std::string& folder, const std::function<void(Entries&, Entries::iterator)>& edit) {
    change([&](Entries& all) {
        if (const auto entry = std::ranges::find(all, folder, &QueuedRun::folder); entry != all.end()) edit(all, entry);
    });
}

// A name that is unused both as a run's folder and as a sweep, whose first run is <name>-001.
std::string RunQueue::freeName(const std::string& stem, const Entries& entries) const {
    const auto isTaken = [&](const std::string& folder) {
        return fs::exists(m_workspace / folder) || std::ranges::count(entries, folder, &QueuedRun::folder) > 0;
    };
    auto name = stem;
    for (int number = 2; isTaken(name) || isTaken(name + "-001"); ++number) name = std::format("{}-{}", stem, number);
    return name;
}

void RunQueue::add(const Config& config) {
    change([&](Entries& all) {
        all.push_back(entryFor(config, freeName(runFolderName(config.runName() + "-queued"), all), ""));
    });
}

std::string RunQueue::addSweep(const std::string& name, const std::vector<Trial>& trials, const std::string& kind) {
    std::string sweep;
    change([&](Entries& all) {
        sweep = freeName(runFolderName(name + "-" + kind), all);
        for (std::size_t i = 0; i < trials.size(); ++i)
            all.push_back(entryFor(trials[i].config, std::format("{}-{:03}", sweep, i + 1), sweep));
    });
    return sweep;
}

void RunQueue::remove(const std::string& folder) {
    changeEntry(folder, [](Entries& all, Entries::iterator entry) { all.erase(entry); });
}

void RunQueue::retry(const std::string& folder) {
    changeEntry(folder, [](Entries& /*all*/, Entries::iterator entry) { entry->error.clear(); });
}

void RunQueue::moveToFront(const std::string& folder) {
    changeEntry(folder, [](Entries& all, Entries::iterator entry) { std::rotate(all.begin(), entry, entry + 1); });
}

RunSummary RunQueue::trainEntry(const QueuedRun& entry, RunHooks hooks) const {
    const auto folder = m_workspace / entry.folder;
    hooks.onEvent = [&, passOn = hooks.onEvent](const Event& event) {
        const bool joinsSweep =
            std::holds_alternative<StatusEvent>(event) && !entry.sweep.empty() && !fs::exists(runNotesFile(folder));
        if (joinsSweep) writeRunNotes(folder, {.sweep = entry.sweep});
        if (!passOn) return;
        passOn(event);
        if (!joinsSweep) return;
        if (const auto warning = changedDataWarning(runsOfSweep(listRuns(m_workspace), entry.sweep)); !warning.empty())
            passOn(MessageEvent{.text = warning, .isWarning = true});
    };
    return isRunFolder(folder) ? resume({.folder = folder}, hooks)
                               : train({configOfEntry(entry, m_workspace), folder}, hooks);
}

bool RunQueue::work(const RunHooks& hooks, const std::function<void(const QueuedRun&)>& onEnd) {
    fs::create_directories(m_workspace);
    OutputFile lock(m_workspace / workerLock, OutputFile::Mode::Append);
    if (!lock.tryLock())
        throw InputError({.file = m_workspace,
                          .cause = "Another Trainyard is working through this queue",
                          .remedy = "It will get to whatever has been added"});
    while (!hooks.watcher.stop.stop_requested()) {
        auto all = entries();
        const auto next = std::ranges::find(all, "", &QueuedRun::error);
        if (next == all.end()) return true;
        try {
            if (trainEntry(*next, hooks).info.status == RunStatus::Stopped) return false;
        } catch (const Stopped&) {
            return false;
        } catch (const std::exception& error) {
            next->error = describe(problemOf(error));
        }
        if (next->error.empty())
            remove(next->folder);
        else
            changeEntry(next->folder, [&](Entries& /*all*/, Entries::iterator entry) { entry->error = next->error; });
        if (onEnd) onEnd(*next);
    }
    return false;
}

}

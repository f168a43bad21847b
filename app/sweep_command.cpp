#include "app/commands.h"
#include "app/queue_outcome.h"
#include "app/window.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/spreadsheet.h"
#include "core/compare/score_columns.h"
#include "core/federation/availability.h"
#include "core/sweep/queue.h"

#include <format>
#include <set>

namespace trainyard::app {
namespace {

namespace fs = std::filesystem;

std::string addSweep(const Options& options, RunQueue& queue, const Watcher& watcher) {
    const auto config = configOf(options);
    federation::checkAvailable(config);
    Sweep sweep{.randomTrials = options.randomTrials};
    for (const auto& axis : options.axes) sweep.axes.push_back(parseSweepAxis(axis));
    const auto trials = trialsOf(config, sweep);
    // If all runs read the same data, an error in it is reported once, before anything is queued.
    if (std::ranges::none_of(sweep.axes,
                             [](const SweepAxis& axis) { return axis.key.starts_with("data.") || axis.key == "task"; }))
        readPlannedData(config, watcher);
    return queue.addSweep(config.runName(), trials);
}

std::vector<Strings> rankedTable(const Runs& runs, const Strings& settings) {
    std::vector<Strings> rows{{"Run", "Status", "Rank", runs.empty() ? "Best" : runs.front().info.monitor}};
    std::ranges::copy(settings, std::back_inserter(rows.front()));
    for (const auto& run : runs) {
        const auto score = scoreOf(run);
        const auto rank = score ? std::to_string(rows.size()) : "-";
        auto& row = rows.emplace_back(Strings{run.folder.filename().string(), statusName(run.info.status), rank,
                                              formatMetric(score.value_or(NAN))});
        for (const auto& key : settings) row.push_back(settingText(run, key));
    }
    return rows;
}

Json repeatsJson(const std::vector<Repeats>& all) {
    auto list = Json::array();
    for (const auto& repeats : all) {
        Strings folders;
        folders.reserve(repeats.runs.size());
        for (const auto& run : repeats.runs) folders.push_back(run.folder.string());
        list.push_back({{"name", repeats.name},
                        {"runs", folders},
                        {"mean", toJson(repeats.mean)},
                        {"deviation", toJson(repeats.deviation)}});
    }
    return list;
}

// Writes <sweep>.csv and, if anything was varied and scored, <sweep>.png.
Json reportOnSweep(const fs::path& workspace, const std::string& sweep, const Runs& runs, std::string& text) {
    const auto settings = variedSettings(runs);
    const auto rows = rankedTable(runs, settings);
    const auto stem = (workspace / safeFileName(sweep)).string();
    std::string csv;
    for (const auto& row : rows) csv += spreadsheetLine(row);
    replaceFile(stem + ".csv", csv);
    Json json{{"sweep", sweep}, {"table", stem + ".csv"}, {"plot", nullptr}, {"runs", runsJson(runs, settings)}};
    const auto repeats = repeatsAmong(runs);
    json["repeats"] = repeatsJson(repeats);
    text += formatTable(rows, 2) + (repeats.empty() ? "" : "\n" + repeatsText(repeats) + "\n") +
            printable(std::format("Table: {}.csv\n", stem));
    if (const auto warning = changedDataWarning(runs); !warning.empty()) {
        json["warning"] = warning;
        text += std::format("Warning: {}.\n", warning);
    }
    if (settings.empty() || !scoreOf(runs.front())) return json;

    std::vector<ScoreChart> charts;
    for (const auto& setting : settings) charts.push_back(scoreChartOf(runs, setting));
    const auto figure = drawScores(charts);
    if (!figure) {
        text += "There is no plot, since this Trainyard was built without Qt.\n";
        return json;
    }
    replaceFile(stem + ".png", *figure);
    json["plot"] = stem + ".png";
    text += printable(std::format("Plot: {}.png\n", stem));
    return json;
}

}

QueueOutcome workThroughQueue(RunQueue& queue, const fs::path& workspace, Terminal& terminal) {
    QueueOutcome outcome;
    outcome.finished = queue.work(hooksFor(terminal), [&](const QueuedRun& entry) {
        if (entry.error.empty()) return;
        terminal.say(std::format("Error: {} failed: {}", entry.name, entry.error));
        outcome.failures.push_back({{"name", entry.name}, {"error", entry.error}});
    });
    if (!outcome.finished) terminal.say("To go on: trainyard --batch sweep " + workspace.string());
    return outcome;
}

Reply sweepCommand(const Options& options, Terminal& terminal) {
    const bool goesOn = options.axes.empty() && fs::is_directory(options.subject);
    const auto workspace = resolvePath(goesOn ? options.subject : options.output.empty() ? "runs" : options.output);
    RunQueue queue(workspace);
    std::set<std::string> sweeps;
    if (!goesOn) sweeps.insert(addSweep(options, queue, terminal.watcher()));
    if (goesOn) {
        for (const auto& entry : queue.entries()) {
            sweeps.insert(entry.sweep);
            if (!entry.error.empty()) queue.retry(entry.folder);
        }
        sweeps.erase("");
    }

    const auto outcome = workThroughQueue(queue, workspace, terminal);
    const auto runs = listRuns(workspace);
    if (goesOn && sweeps.empty())
        for (const auto& run : runs) sweeps.insert(run.notes.sweep);
    std::string text;
    auto reports = Json::array();
    for (const auto& sweep : sweeps)
        if (const auto members = runsOfSweep(runs, sweep); !sweep.empty() && !members.empty())
            reports.push_back(reportOnSweep(workspace, sweep, members, text));
    if (options.json)
        text = jsonText({{"status", outcome.status()}, {"sweeps", reports}, {"failed", outcome.failures}});
    return {text, outcome.code()};
}

}

#include "core/store/comparison.h"

#include "core/base/numbers.h"
#include "core/config/fields.h"
#include "core/config/values.h"
#include "core/store/repeats.h"

#include <format>
#include <numeric>

namespace trainyard {
namespace {

std::string keyOfData(const std::string& name) {
    if (name == "model") return "model.base";
    return name == "labels" ? "data.label_names" : "data." + name;
}

// Whether the runs read one file, and looked for its corrections in one place, but found different ones.
bool correctionsChanged(const Runs& runs) {
    std::map<Strings, std::string> hashByPlace;
    return std::ranges::any_of(runs, [&](const RunSummary& run) {
        const auto hash = run.setting(dataHashKey("corrections"));
        const Strings place{run.setting("data.train"), run.setting("data.corrections")};
        return hashByPlace.try_emplace(place, hash).first->second != hash;
    });
}

std::string foldOfRun(const RunInfo& run) {
    return run.settings.contains("data.fold") ? run.settings.at("data.fold") : "0";
}

// A run from before a setting of the data existed has its default.
std::string settingOrDefault(const RunSummary& run, const Field& field) {
    auto value = run.setting(field.key);
    return value.empty() && field.section() == "data" ? yamlValue({}, field) : value;
}

}

bool isAboutNaming(const std::string& key) { return key == "name" || key == "checkpoint.folder"; }

std::map<std::filesystem::path, std::string> distinctNamesOf(const Runs& runs) {
    std::map<std::string, int> namesakes;
    for (const auto& run : runs) ++namesakes[run.title()];
    std::map<std::filesystem::path, std::string> names;
    for (const auto& run : runs)
        names[run.folder] = namesakes[run.title()] > 1 ? run.folder.filename().string() : run.title();
    return names;
}

Strings changedData(const Runs& runs) {
    Strings changed;
    for (const std::string name : {"train", "valid", "test", "labels", "model"}) {
        Facts hashByPath;
        const auto contradicts = [&](const RunSummary& run) {
            const auto path = settingText(run, keyOfData(name));
            const auto hash = run.setting(dataHashKey(name));
            return path != "-" && !hash.empty() && hashByPath.try_emplace(path, hash).first->second != hash;
        };
        if (std::ranges::any_of(runs, contradicts)) changed.push_back(name);
    }
    if (correctionsChanged(runs)) changed.emplace_back("corrections");
    return changed;
}

std::string changedDataWarning(const Runs& runs) {
    Strings keys;
    for (const auto& name : changedData(runs)) keys.push_back(keyOfData(name));
    if (keys.empty()) return "";
    return std::format("The {} in {} has changed between the runs of this sweep, so their scores cannot be compared. "
                       "The table has each run's hash of it. Start the sweep again to rank them on the same files",
                       keys.front() == keyOfData("model") ? "model" : "data", join(keys, " and "));
}

Strings differingSettings(const Runs& runs) {
    Strings keys;
    for (const auto& name : changedData(runs)) keys.push_back(dataHashKey(name));
    for (const auto& field : fields()) {
        if (runs.empty() || isAboutNaming(field.key)) continue;
        const auto first = settingOrDefault(runs.front(), field);
        if (std::ranges::any_of(runs, [&](const RunSummary& run) { return settingOrDefault(run, field) != first; }))
            keys.push_back(field.key);
    }
    return keys;
}

Strings variedSettings(const Runs& runs) {
    auto keys = differingSettings(runs);
    std::ranges::stable_partition(keys, [](const std::string& key) { return key != "seed"; });
    return keys;
}

bool differOnlyInSeed(const RunInfo& first, const RunInfo& second) {
    return areRepeats(first, second) && foldOfRun(first) == foldOfRun(second);
}

std::string settingText(const RunSummary& run, const std::string& key) {
    const auto yaml = run.setting(key);
    if (yaml.empty() || yaml == "null" || yaml == R"("")") return "-";
    return yaml.starts_with('"') ? yaml.substr(1, yaml.size() - 2) : yaml;
}

std::optional<double> scoreOf(const RunSummary& run) {
    const auto score = run.best && run.best->value ? run.best->value : valueOf(run.info.metrics, run.info.monitor);
    return score && std::isfinite(*score) ? score : std::nullopt;
}

Runs rankedRuns(Runs runs) {
    std::ranges::stable_sort(runs, {}, [](const RunSummary& run) {
        const auto score = scoreOf(run);
        const bool largerBetter = run.best ? run.best->largerBetter : largerIsBetter(run.info.monitor);
        return std::tuple(!score, run.info.monitor, score.value_or(0) * (largerBetter ? -1 : 1), run.folder);
    });
    return runs;
}

Runs runsOfSweep(const Runs& runs, const std::string& sweep) {
    Runs members;
    std::ranges::copy_if(runs, std::back_inserter(members),
                         [&](const RunSummary& run) { return run.notes.sweep == sweep; });
    return rankedRuns(std::move(members));
}

const RunSummary* rivalOf(const RunSummary& run, const Runs& runs) {
    const auto own = std::ranges::find(runs, run.folder, &RunSummary::folder) - runs.begin();
    const auto remoteness = [&](const RunSummary& other) {
        const auto place = &other - runs.data();
        // Two folds of one file have no held-out row in common.
        return std::tuple(other.setting("data.train") != run.setting("data.train"),
                          foldOfRun(other.info) != foldOfRun(run.info), place < own, std::abs(place - own));
    };
    const RunSummary* rival = nullptr;
    for (const auto& other : runs) {
        if (other.folder == run.folder || !other.best || other.setting("task") != run.setting("task")) continue;
        if (!rival || remoteness(other) < remoteness(*rival)) rival = &other;
    }
    return rival;
}

ScoreChart scoreChartOf(const Runs& runs, const std::string& setting) {
    auto scored = rankedRuns(runs);
    ScoreChart chart{.setting = setting, .monitor = scored.empty() ? "" : scored.front().info.monitor};
    std::erase_if(scored, [&](const RunSummary& run) { return !scoreOf(run) || run.info.monitor != chart.monitor; });
    const bool numeric =
        std::ranges::all_of(scored, [&](const RunSummary& run) { return !!parseNumber(run.setting(setting)); });
    std::map<double, std::vector<double>> scoresAt;
    for (const auto& run : scored) {
        const auto text = settingText(run, setting);
        auto& names = chart.categories;
        if (!numeric && std::ranges::count(names, text) == 0) names.push_back(text);
        const double position =
            numeric ? *parseNumber(text) : static_cast<double>(std::ranges::find(names, text) - names.begin());
        chart.points.push_back({position, *scoreOf(run)});
        scoresAt[position].push_back(*scoreOf(run));
    }
    for (const auto& [position, scores] : scoresAt)
        chart.means.push_back(
            {position, std::reduce(scores.begin(), scores.end()) / static_cast<double>(scores.size())});
    chart.logarithmic = numeric && !scored.empty() && chart.means.front().position > 0 &&
                        chart.means.back().position >= 8 * chart.means.front().position;
    return chart;
}

}

#include "ui/pages/shared/run_columns.h"

#include "core/base/numbers.h"
#include "core/compare/score_columns.h"
#include "core/config/fields.h"
#include "core/store/comparison.h"
#include "ui/common/text.h"
#include "ui/pages/shared/status_text.h"

#include <QDateTime>

#include <ranges>

namespace trainyard::ui {
namespace {

using RunColumns = std::vector<RunColumn>;

Cell settingCell(const RunSummary& run, const std::string& key) {
    const auto text = settingText(run, key);
    const bool isAboutFolds = key == "data.fold" || key == "data.fold_count";
    if (isAboutFolds && run.setting("data.fold") == "0") return countCell(std::nullopt);
    if (const auto number = parseNumber(text)) return {toQt(text), *number, true};
    if (text == "-") return {.text = "–"};
    auto cell = textCell(text);
    if (text.starts_with('/')) {  // show the end of a path
        cell.tip = cell.text;
        cell.text = cell.text.section('/', -2);
    }
    return cell;
}

Cell progressCell(const RunSummary& run) {
    const auto& info = run.info;
    auto cell = countCell(info.steps);
    return info.status == RunStatus::Finished
               ? cell
               : withBar(cell, static_cast<double>(info.steps) / static_cast<double>(info.totalSteps));
}

Cell startCell(const RunSummary& run) {
    const auto time = QDateTime::fromString(toQt(run.info.created), Qt::ISODate).toLocalTime();
    return {time.toString("yyyy-MM-dd HH:mm"), toQt(run.info.created)};
}

std::string correctionsHashOf(const RunSummary& run) {
    const auto found = run.info.data.find("corrections");
    return found == run.info.data.end() ? "" : found->second;
}

// The sets of corrections are numbered from the oldest, so that it shows which runs had the same ones.
RunColumn correctionsColumn(const Runs& runs, const QString& group) {
    std::multimap<std::string, std::string> hashesByTime;
    for (const auto& run : runs)
        if (auto hash = correctionsHashOf(run); !hash.empty()) hashesByTime.emplace(run.info.created, std::move(hash));
    std::map<std::string, int> numbers;
    for (const auto& hash : hashesByTime | std::views::values)
        numbers.try_emplace(hash, static_cast<int>(numbers.size()) + 1);
    return {{"corrections", QObject::tr("Corrections"), group, !numbers.empty()}, [numbers](const RunSummary& run) {
                const auto number = numbers.find(correctionsHashOf(run));
                if (number == numbers.end()) return Cell{.text = QObject::tr("none"), .order = 0.0};
                return Cell{.text = QObject::tr("version %1").arg(number->second),
                            .order = static_cast<double>(number->second),
                            .tip = QObject::tr("A run's own scores are against its own labels. Compare scores two "
                                               "runs against the same ones.")};
            }};
}

void addScoreColumns(RunColumns& columns, const Runs& runs) {
    auto names = leadingScoresOf(runs);
    const auto leading = names.size();
    for (const auto& name : scoreNamesOf(runs))
        if (std::ranges::count(names | std::views::take(leading), name) == 0) names.push_back(name);
    // Sorting asks for each cell many times.
    const auto scores = std::make_shared<std::map<std::string, Results>>();
    for (const auto& run : runs) scores->emplace(run.folder.string(), heldOutScoresOf(run));
    for (std::size_t i = 0; i < names.size(); ++i)
        columns.push_back({{"score:" + toQt(names[i]), toQt(names[i]), QObject::tr("Scores"), i < leading},
                           [scores, name = names[i]](const RunSummary& run) {
                               return numberCell(valueOf(scores->at(run.folder.string()), name));
                           }});
}

void addFactColumns(RunColumns& columns, const Runs& runs, bool startIsUsual) {
    const auto group = QObject::tr("About the run");
    const auto any = [&](const auto& holds) { return std::ranges::any_of(runs, holds); };
    const auto add = [&](const char* id, const QString& title, bool isUsual, const auto& cell) {
        columns.push_back({{id, title, group, isUsual}, cell});
    };
    add("status", QObject::tr("Status"), true,
        [](const RunSummary& run) { return textCell(statusText(run.info.status)); });
    columns.push_back(correctionsColumn(runs, group));
    add("monitor", QObject::tr("Monitor"),
        any([&](const RunSummary& run) { return run.info.monitor != runs.front().info.monitor; }),
        [](const RunSummary& run) { return textCell(run.info.monitor); });
    add("steps", QObject::tr("Steps"), true, progressCell);
    add("started", QObject::tr("Started"), startIsUsual, startCell);
    add("tags", QObject::tr("Tags"), any([](const RunSummary& run) { return !run.notes.tags.empty(); }),
        [](const RunSummary& run) { return textCell(join(run.notes.tags, ", ")); });
    add("notes", QObject::tr("Notes"), any([](const RunSummary& run) { return !run.notes.notes.empty(); }),
        [](const RunSummary& run) { return textCell(run.notes.notes); });
}

void addSettingColumns(RunColumns& columns, const Runs& runs, const Strings& differing) {
    const auto add = [&](const std::string& key, const QString& group, bool isUsual) {
        columns.push_back(
            {{toQt(key), toQt(key), group, isUsual}, [key](const RunSummary& run) { return settingCell(run, key); }});
    };
    for (const auto& key : differing) {
        const bool followsFromOthers = std::ranges::all_of(runs, [&](const RunSummary& run) {
            return std::ranges::count(run.info.choices, key, &RecipeChoice::key) > 0;
        });
        add(key, QObject::tr("Settings that differ"),
            !followsFromOthers && key != dataHashKey("corrections") && key != "data.fold_count");
    }
    for (const auto& field : fields())
        if (std::ranges::count(differing, field.key) == 0) add(field.key, QObject::tr("Other settings"), false);
}

}

std::vector<RunColumn> runColumnsFor(const Runs& runs, const Strings& differing, bool startIsUsual) {
    RunColumns columns;
    addScoreColumns(columns, runs);
    addFactColumns(columns, runs, startIsUsual);
    addSettingColumns(columns, runs, differing);
    return columns;
}

}

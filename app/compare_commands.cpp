#include "app/commands.h"
#include "app/queue_outcome.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/compare/comparison_report.h"
#include "core/compare/score_columns.h"
#include "core/data/writers/table_writer.h"
#include "core/predict/prediction_files.h"
#include "core/store/comparison.h"
#include "core/sweep/cross_validation.h"

#include <format>

namespace trainyard::app {
namespace {

Json foldsJson(const Runs& runs) {
    auto folds = Json::array();
    for (const auto& run : runs)
        folds.push_back({{"run", run.folder.string()}, {"metrics", toJson(heldOutScoresOf(run))}});
    return folds;
}

std::string foldsText(const Repeats& folds) {
    const auto scores = leadingScoresOf(folds.runs);
    std::vector<Strings> rows{{"Run", "Fold"}};
    rows.front().insert(rows.front().end(), scores.begin(), scores.end());
    const auto addRow = [&](Strings start, const Results& values) {
        for (const auto& score : scores) start.push_back(formatMetric(valueOf(values, score).value_or(NAN)));
        rows.push_back(std::move(start));
    };
    for (const auto& run : folds.runs)
        addRow({run.folder.filename().string(), run.setting("data.fold")}, heldOutScoresOf(run));
    addRow({"Mean", ""}, folds.mean);
    addRow({"Standard deviation", ""}, folds.deviation);
    return formatTable(rows, 1);
}

}

Reply compareCommand(const Options& options, Terminal& terminal) {
    if (!options.output.empty()) {
        terminal.warn(checkTableFormat(options.output));
        checkKeepsData(options.data, options.output);
    }
    ComparisonRequest request{.models = {options.subject, options.secondSubject},
                              .data = options.data,
                              .metric = options.comparedMetric,
                              .assignments = options.assignments};
    if (!options.comparedSplit.empty())
        request.split = options.comparedSplit == "test" ? Split::Test : Split::Validation;
    const auto comparison = compareModels(request, terminal.watcher());
    terminal.warn(comparison.warnings);
    if (!options.output.empty()) {
        writeChangedRows(options.output, comparison);
        terminal.say(std::format("Wrote {} to {}", countOf(comparison.changed.size(), "changed row"), options.output));
    }
    return {options.json ? jsonText(toJson(comparison)) : comparisonText(comparison)};
}

Reply crossvalCommand(const Options& options, Terminal& terminal) {
    const auto config = configOf(options);
    const auto workspace = resolvePath(options.output.empty() ? "runs" : options.output);
    RunQueue queue(workspace);
    const auto sweep =
        addCrossValidation(queue, config, options.folds > 0 ? options.folds : usualFoldCount, terminal.watcher());
    terminal.warn(foldNoticesFor(config));
    const auto outcome = workThroughQueue(queue, workspace, terminal);

    auto runs = runsOfSweep(listRuns(workspace), sweep);
    std::erase_if(runs, [](const RunSummary& run) { return run.info.status != RunStatus::Finished; });
    std::ranges::sort(runs, {}, [](const RunSummary& run) { return parseInteger(run.setting("data.fold")); });
    const auto folds = runs.empty() ? Repeats() : repeatsOf(runs);
    const auto changed = changedDataWarning(runs);
    if (!changed.empty()) terminal.warn({changed});
    if (!options.json) return {runs.empty() ? "" : foldsText(folds), outcome.code()};
    return {jsonText({{"status", outcome.status()},
                      {"folds", foldsJson(runs)},
                      {"mean", toJson(folds.mean)},
                      {"deviation", toJson(folds.deviation)},
                      {"sweep", sweep},
                      {"failed", outcome.failures}}),
            outcome.code()};
}

}

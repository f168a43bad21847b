#include "core/curves/chart.h"

#include "core/base/files.h"
#include "core/base/spreadsheet.h"
#include "core/store/comparison.h"
#include "core/store/repeats.h"
#include "core/tasks/choice.h"

#include <format>
#include <ranges>
#include <set>

namespace trainyard {
namespace {

using Group = std::vector<const PlottedRun*>;

std::vector<Group> groupsOf(const std::vector<PlottedRun>& runs, bool groupSeeds) {
    std::vector<Group> groups;
    for (const auto& run : runs) {
        const auto own = std::ranges::find_if(groups, [&](const Group& group) {
            return groupSeeds && areRepeats(group.front()->summary.info, run.summary.info);
        });
        (own == groups.end() ? groups.emplace_back() : *own).push_back(&run);
    }
    return groups;
}

Runs summariesOf(const Group& group) {
    Runs runs;
    runs.reserve(group.size());
    for (const auto* run : group) runs.push_back(run->summary);
    return runs;
}

std::string labelOf(const PlottedRun& run, const std::vector<PlottedRun>& runs) {
    if (!run.name.empty()) return run.name;
    const auto& summary = run.summary;
    const auto isNamesake = [&](const PlottedRun& other) { return other.summary.title() == summary.title(); };
    return std::ranges::count_if(runs, isNamesake) > 1 ? summary.folder.filename().string() : summary.title();
}

// By each group's first run.
std::map<const PlottedRun*, std::string> labelsOfGroups(const std::vector<Group>& groups,
                                                        const std::vector<PlottedRun>& runs) {
    std::vector<Repeats> means;
    for (const auto& group : groups)
        if (group.size() > 1) means.push_back(repeatsOf(summariesOf(group)));
    nameApart(means);
    std::map<const PlottedRun*, std::string> labels;
    auto mean = means.begin();
    for (const auto& group : groups) {
        if (group.size() == 1) {
            labels[group.front()] = labelOf(*group.front(), runs);
            continue;
        }
        labels[group.front()] = std::format("{}, mean of {}", mean->name, countOf(group.size(), mean->noun));
        ++mean;
    }
    return labels;
}

std::optional<Trace> traceOf(const Group& group, const std::string& metric, bool validation) {
    std::vector<std::shared_ptr<const Series>> members;
    for (const auto* run : group)
        if (auto series = validation ? run->history->validation(metric) : run->history->training(metric))
            members.push_back(std::move(series));
    if (members.empty()) return std::nullopt;
    const auto training = group.front()->history->isPerStep(metric) ? Trace::Kind::EachStep : Trace::Kind::EachEpoch;
    Trace trace{.colour = group.front()->colour,
                .kind = validation ? Trace::Kind::Validation : training,
                .series = members.front()};
    if (members.size() > 1) {
        trace.band = std::make_shared<Band>(bandOf(members));
        trace.series = {trace.band, &trace.band->mean};
    }
    return trace;
}

// A checkpoint goes on the validation curve if it was evaluated, and else on the curve of each step.
void markCheckpoints(Chart& chart, const PlottedRun& run, std::size_t firstTrace) {
    for (const auto& checkpoint : std::views::reverse(run.checkpoints)) {  // so that the best is drawn on top
        if (!chart.ofOneRun && checkpoint.rank != 1) continue;
        for (auto i = chart.traces.size(); i-- > firstTrace;) {
            const auto& trace = chart.traces[i];
            const auto& timeline = *trace.series->timeline;
            const auto step = static_cast<double>(checkpoint.step);
            const auto index = timeline.firstFrom(Axis::Step, step);
            if (index >= trace.series->values.size() || timeline.at(Axis::Step, index) != step) continue;
            chart.markers.push_back({checkpoint.name, checkpoint.rank == 1, trace.colour, trace.series, index});
            break;
        }
    }
}

std::string csvLinesOf(const PlottedRun& run, const Strings& metrics) {
    std::vector<std::shared_ptr<const Series>> columns;
    for (const auto& metric : metrics)
        columns.push_back(metric.starts_with("valid_") ? run.history->validation(metric.substr(6))
                                                       : run.history->training(metric));
    const auto name = spreadsheetCell(run.summary.folder.filename().string());
    const auto& steps = run.history->steps();
    std::vector<std::size_t> next(columns.size());
    std::string text;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const double step = steps.at(Axis::Step, i);
        text += std::format("{},{:.0f},{},{}", name, step, steps.at(Axis::Epoch, i), steps.at(Axis::Seconds, i));
        for (std::size_t column = 0; column < columns.size(); ++column) {
            const auto& series = columns[column];
            double value = NAN;
            for (auto& at = next[column];
                 series && at < series->values.size() && series->timeline->at(Axis::Step, at) <= step; ++at)
                value = series->values[at];
            text += std::isfinite(value) ? std::format(",{}", value) : ",";
        }
        text += '\n';
    }
    return text;
}

}

Chart chartOf(const std::string& metric, const std::vector<PlottedRun>& runs, bool groupSeeds) {
    Chart chart{.metric = metric, .ofOneRun = runs.size() == 1};
    const auto groups = groupsOf(runs, groupSeeds);
    const auto labels = labelsOfGroups(groups, runs);
    for (const auto& group : groups) {
        const auto firstTrace = chart.traces.size();
        for (const bool validation : {false, true}) {
            auto trace = traceOf(group, metric, validation);
            if (!trace) continue;
            trace->label = labels.at(group.front());
            if (chart.ofOneRun) trace->colour = validation ? 1 : 0;
            chart.traces.push_back(std::move(*trace));
        }
        if (group.size() == 1) markCheckpoints(chart, *group.front(), firstTrace);
    }
    return chart;
}

std::map<std::filesystem::path, int> coloursOf(const std::vector<PlottedRun>& runs, bool groupSeeds) {
    std::map<std::filesystem::path, int> colours;
    if (runs.size() < 2) return colours;
    for (const auto& group : groupsOf(runs, groupSeeds))
        for (const auto* run : group) colours[run->summary.folder] = group.front()->colour;
    return colours;
}

Strings metricsOf(const std::vector<PlottedRun>& runs) {
    Strings all;
    std::set<std::string> seen;
    for (const auto& run : runs)
        for (const auto& metric : run.history->metrics())
            if (seen.insert(metric).second) all.push_back(metric);
    return all;
}

Strings usualMetrics(const std::vector<PlottedRun>& runs) {
    if (runs.empty()) return {};
    const auto& monitor = runs.front().summary.info.monitor;
    auto wanted = describeTask(runs.front().summary.setting("task")).plottedMetrics;
    // Some data has only some of its task's metrics, as plain text has no exact match.
    if (const auto& history = *runs.front().history; history.validation("loss"))
        std::erase_if(wanted, [&](const std::string& metric) { return !history.validation(metric); });
    wanted.insert(wanted.begin(), monitor.starts_with("valid_") ? monitor.substr(6) : monitor);
    // A coordinator has scores only if it or its sites have validation rows, which is known after the first round.
    if (const auto& first = runs.front(); first.summary.coordinates() && first.history->lastStep().step > 1)
        std::erase_if(wanted, [&](const std::string& metric) { return !first.history->validation(metric); });
    Strings metrics{"loss"};
    for (const auto& metric : wanted)
        if (metrics.size() < 3 && !metric.empty() && std::ranges::count(metrics, metric) == 0)
            metrics.push_back(metric);
    if (runs.size() == 1 && !runs.front().summary.coordinates()) metrics.emplace_back("lr");
    return metrics;
}

double usualSmoothing(const std::vector<PlottedRun>& runs) {
    double steps = 0;
    for (const auto& run : runs) steps = std::max(steps, run.history->end(Axis::Step));
    return 1 - 1 / std::clamp(steps / 60, 1.0, 1000.0);
}

PlottedRun readPlottedRun(const std::filesystem::path& run, int colour) {
    auto summary = summarizeRun(run);
    const auto history = std::make_shared<History>();
    EventReader reader(run);
    history->catchUp(reader);
    return {std::move(summary), history, listCheckpoints(run), colour};
}

void writeCurvesCsv(const std::filesystem::path& file, const std::vector<PlottedRun>& runs) {
    Strings metrics;
    for (const auto& metric : metricsOf(runs)) {
        if (std::ranges::any_of(runs, [&](const PlottedRun& run) { return !!run.history->training(metric); }))
            metrics.push_back(metric);
        if (std::ranges::any_of(runs, [&](const PlottedRun& run) { return !!run.history->validation(metric); }))
            metrics.push_back("valid_" + metric);
    }
    Strings header{"run", "step", "epoch", "seconds"};
    header.insert(header.end(), metrics.begin(), metrics.end());
    auto text = spreadsheetLine(header);
    for (const auto& run : runs) text += csvLinesOf(run, metrics);
    replaceFile(file, text);
}

}

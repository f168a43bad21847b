#include "core/store/repeats.h"

#include "core/store/comparison.h"

#include <cmath>
#include <format>
#include <numeric>

namespace trainyard {
namespace {

bool wasChosenByRecipe(const RunInfo& run, const std::string& key) {
    return std::ranges::count(run.choices, key, &RecipeChoice::key) > 0;
}

bool repeatsVary(const Runs& runs, const std::string& key) {
    return std::ranges::any_of(runs, [&](const RunSummary& run) { return run.setting(key) != runs[0].setting(key); });
}

bool hasSeedAndFoldOf(const Runs& runs, const RunSummary& run) {
    return std::ranges::any_of(runs, [&](const RunSummary& each) {
        return each.setting("seed") == run.setting("seed") && each.setting("data.fold") == run.setting("data.fold");
    });
}

std::string nounOfRepeats(const Runs& runs) {
    const bool seeds = repeatsVary(runs, "seed");
    if (seeds == repeatsVary(runs, "data.fold")) return "run";
    return seeds ? "seed" : "fold";
}

// The words that a sweep puts into the names of its runs.
std::string nameWithoutRepetition(const RunSummary& run) {
    auto words = split(run.title(), " ");
    std::erase(words, "seed=" + run.setting("seed"));
    std::erase(words, "fold=" + run.setting("data.fold"));
    return words.empty() ? run.title() : join(words, " ");
}

}

Results heldOutScoresOf(const RunSummary& run) {
    Results scores;
    const auto take = [&](const Results& from, std::string_view prefix) {
        std::ranges::copy_if(from, std::back_inserter(scores),
                             [&](const auto& each) { return each.first.starts_with(prefix); });
    };
    take(run.best && run.best->value ? run.best->metrics : run.info.metrics, "valid_");
    if (const auto score = scoreOf(run)) mergeResults(scores, {{run.info.monitor, *score}});
    take(run.info.metrics, "test_");
    return scores;
}

bool areRepeats(const RunInfo& first, const RunInfo& second) {
    const auto mayDiffer = [&](const std::string& key) {
        return key == "seed" || key == "data.fold" || isAboutNaming(key) ||
               (wasChosenByRecipe(first, key) && wasChosenByRecipe(second, key));
    };
    const auto isFold = [](const RunInfo& run) {
        return run.settings.contains("data.fold") && run.settings.at("data.fold") != "0";
    };
    return first.data == second.data && isFold(first) == isFold(second) &&
           std::ranges::equal(first.settings, second.settings, [&](const auto& one, const auto& other) {
               return one == other || (one.first == other.first && mayDiffer(one.first));
           });
}

Repeats repeatsOf(Runs runs) {
    Repeats repeats{.name = nameWithoutRepetition(runs.front()), .noun = nounOfRepeats(runs)};
    std::vector<Results> scores(runs.size());
    std::ranges::transform(runs, scores.begin(), heldOutScoresOf);
    Results all;
    for (const auto& each : scores) mergeResults(all, each);
    const auto count = static_cast<double>(runs.size());
    for (const auto& name : namesOf(all)) {
        std::vector<double> values(scores.size());
        std::ranges::transform(scores, values.begin(),
                               [&](const Results& each) { return valueOf(each, name).value_or(NAN); });
        const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
        double squares = 0;
        for (const double value : values) squares += (value - mean) * (value - mean);
        repeats.mean.emplace_back(name, mean);
        repeats.deviation.emplace_back(name, count > 1 ? std::sqrt(squares / (count - 1)) : NAN);
    }
    repeats.runs = std::move(runs);
    return repeats;
}

void nameApart(std::vector<Repeats>& all) {
    std::map<std::string, int> namesakes;
    for (const auto& repeats : all) ++namesakes[repeats.name];
    for (auto& repeats : all)
        if (namesakes[repeats.name] > 1)
            repeats.name += std::format(" ({})", repeats.runs.front().folder.filename().string());
}

std::vector<Repeats> repeatsAmong(const Runs& runs) {
    std::vector<Runs> groups;
    for (const auto& run : runs) {
        if (run.info.status != RunStatus::Finished) continue;
        const auto own =
            std::ranges::find_if(groups, [&](const Runs& group) { return areRepeats(group.front().info, run.info); });
        auto& group = own == groups.end() ? groups.emplace_back() : *own;
        if (!hasSeedAndFoldOf(group, run)) group.push_back(run);
    }
    std::vector<Repeats> all;
    for (auto& group : groups) {
        std::ranges::sort(group, {}, &RunSummary::folder);
        if (group.size() > 1) all.push_back(repeatsOf(std::move(group)));
    }
    std::ranges::stable_sort(all, {}, [](const Repeats& repeats) {
        const auto& run = repeats.runs.front();
        const double mean = valueOf(repeats.mean, run.info.monitor).value_or(NAN);
        const bool largerBetter = run.best ? run.best->largerBetter : largerIsBetter(run.info.monitor);
        const double loss = largerBetter ? -mean : mean;
        return std::tuple(std::isnan(mean), run.info.monitor, std::isnan(mean) ? 0 : loss);
    });
    nameApart(all);
    return all;
}

}

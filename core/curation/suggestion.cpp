#include "core/curation/suggestion.h"

#include "core/backend/vector_products.h"
#include "core/base/numbers.h"
#include "core/curation/coverage.h"
#include "core/curation/text_keys.h"

#include <array>
#include <format>
#include <unordered_set>

namespace trainyard {
namespace {

constexpr std::int64_t usualCandidates = 2000;
constexpr std::int64_t mostCandidates = 4000;

// Calls `take` with each row and its probabilities.
void forEachRowsProbabilities(const Vectors& vectors, const LinearLayer& layer, bool multiLabel, const Watcher& watcher,
                              const std::function<void(std::int64_t, std::span<const float>)>& take) {
    constexpr std::int64_t rowsAtOnce = 4096;
    const auto outputs = std::ssize(layer.bias);
    for (std::int64_t first = 0; first < vectors.rows(); first += rowsAtOnce) {
        watcher.report({"Choosing rows"});
        auto products = dotProducts(vectors.part(first, rowsAtOnce), layer.weight, vectors.width);
        for (std::int64_t row = 0; row < std::ssize(products) / outputs; ++row) {
            const auto values = std::span(products).subspan(row * outputs, outputs);
            std::ranges::transform(values, layer.bias, values.begin(), std::plus());
            toProbabilities(values, multiLabel);
            take(first + row, values);
        }
    }
}

double thresholdOfLabel(const GuessRule& rule, std::size_t label) {
    return rule.thresholds.empty() ? 0.5 : rule.thresholds[label];
}

// 1 if the row's labels hang in the balance, and 0 if they are certain.
float uncertaintyOf(std::span<const float> probabilities, const GuessRule& rule) {
    if (!rule.multiLabel) {
        std::array<float, 2> likeliest{};
        std::ranges::partial_sort_copy(probabilities, likeliest, std::greater());
        return 1 - (likeliest[0] - likeliest[1]);
    }
    double most = 0;
    for (std::size_t label = 0; label < probabilities.size(); ++label) {
        const double threshold = thresholdOfLabel(rule, label);
        const double inFavour = probabilities[label] * (1 - threshold);
        const double against = (1 - probabilities[label]) * threshold;
        if (inFavour + against > 0) most = std::max(most, 2 * std::min(inFavour, against) / (inFavour + against));
    }
    return static_cast<float>(most);
}

Suggestion guessFrom(std::span<const float> probabilities, const GuessRule& rule) {
    Suggestion guess{.confidence = 1, .likeliest = likeliestLabels(probabilities, guessesPerRow)};
    const int likeliest = guess.likeliest.front().label;
    if (!rule.multiLabel) {
        const int ofTwo = probabilities[1] > thresholdOfLabel(rule, 1) ? 1 : 0;
        guess.suggested = {probabilities.size() == 2 ? ofTwo : likeliest};
        guess.confidence = probabilities[guess.suggested.front()];
        return guess;
    }
    for (int label = 0; label < std::ssize(probabilities); ++label) {
        const double probability = probabilities[label];
        const bool applies = probability > thresholdOfLabel(rule, label) || (rule.needsLabel && label == likeliest);
        if (applies) guess.suggested.push_back(label);
        guess.confidence = std::min(guess.confidence, applies ? probability : 1 - probability);
    }
    return guess;
}

}

std::vector<Suggestion> guessesFor(const Vectors& vectors, const LinearLayer& layer, const GuessRule& rule) {
    std::vector<Suggestion> guesses;
    forEachRowsProbabilities(vectors, layer, rule.multiLabel, {}, [&](std::int64_t row, auto probabilities) {
        guesses.emplace_back(guessFrom(probabilities, rule)).row = row;
    });
    return guesses;
}

std::vector<std::int64_t> offerableRows(const Examples& pool, const std::vector<const Examples*>& labelled,
                                        std::int64_t seed, Strings& warnings, const Watcher& watcher) {
    std::unordered_set<TextKey> known;
    for (const auto* rows : labelled)
        for (const auto key : keysOf(*rows, seed, watcher)) known.insert(key);
    const auto keys = keysOf(pool, seed, watcher);
    std::unordered_set<TextKey> met;
    std::vector<std::int64_t> rows;
    std::size_t labelledAlready = 0;
    for (std::int64_t row = 0; row < std::ssize(pool); ++row) {
        if (known.contains(keys[row]))
            ++labelledAlready;
        else if (!trimmed(pool[row].text).empty() && met.insert(keys[row]).second)
            rows.push_back(row);
    }
    if (labelledAlready > 0)
        warnings.push_back(std::format("Left out {} whose text has a label already", countOf(labelledAlready, "row")));
    if (std::ssize(rows) > mostPoolRows)
        warnings.push_back(std::format("The rows are chosen from a sample of {} of the {}", formatCount(mostPoolRows),
                                       formatCount(std::ssize(rows))));
    return sampleByKey(std::move(rows), keys, mostPoolRows);
}

std::vector<Suggestion> chooseRows(const Vectors& pool, const std::vector<bool>& closed, const Vectors& seen,
                                   const LinearLayer& layer, const GuessRule& rule, std::int64_t count,
                                   const Watcher& watcher) {
    std::vector<float> uncertainties(pool.rows());
    std::vector<std::int64_t> open;
    forEachRowsProbabilities(pool, layer, rule.multiLabel, watcher, [&](std::int64_t row, auto probabilities) {
        if (closed[row]) return;
        open.push_back(row);
        uncertainties[row] = uncertaintyOf(probabilities, rule);
    });
    count = std::min(count, std::ssize(open));
    if (count <= 0) return {};
    std::ranges::stable_sort(open, std::greater(), [&](std::int64_t row) { return uncertainties[row]; });

    // The least sure quarter are the candidates. If more rows are wanted than can be compared, the rest follow as they
    // are.
    const auto wanted = std::max(2 * count, std::min(usualCandidates, std::ssize(open) / 4));
    const auto candidates = std::span(open).first(std::min({wanted, mostCandidates, std::ssize(open)}));
    std::vector<float> weights(candidates.size());
    std::ranges::transform(candidates, weights.begin(), [&](std::int64_t row) { return uncertainties[row]; });
    const auto centre = centreOf(pool);
    auto chosen =
        coveringRows(centred(pool.select(candidates), centre), weights, centred(seen, centre), count, watcher);
    for (auto& row : chosen) row = candidates[row];
    chosen.insert(chosen.end(), open.begin() + std::ssize(chosen), open.begin() + count);

    auto suggestions = guessesFor(pool.select(chosen), layer, rule);
    for (auto& suggestion : suggestions) suggestion.row = chosen[suggestion.row];
    return suggestions;
}

bool canSuggest(const std::string& task) { return task == "single_label" || task == "multi_label"; }

void checkCanSuggest(const std::string& task) {
    if (canSuggest(task)) return;
    throw InputError({.cause = std::format(
                          "Rows are suggested by how unsure their label is, and the task {} gives a row none", task),
                      .remedy = "It is for the tasks single_label and multi_label"});
}

}

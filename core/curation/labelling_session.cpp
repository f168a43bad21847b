#include "core/curation/labelling_session.h"

#include "core/curation/text_keys.h"
#include "core/data/label_words.h"
#include "core/data/labels.h"
#include "core/train/head_probe.h"

#include <format>

namespace trainyard {
namespace {

// With more labelled rows the probe learns from a sample, so that a refit stays well within a second.
constexpr std::int64_t mostKnownRows = 5000;

// A weak penalty learns most from the first labels. It grows with the rows, which keeps the iterations few.
double labellingPenaltyFor(std::int64_t rows) { return std::max(0.02, 4e-5 * static_cast<double>(rows)); }

void checkLabelsToOffer(const LabelSet& labels) {
    checkEnoughLabels(labels);
    if (labels.names.size() > mostProbedLabels)
        throw InputError({.cause = std::format("There are {} labels, and suggestions take at most {}",
                                               labels.names.size(), mostProbedLabels),
                          .remedy = "Check that data.label names the right column"});
}

}

LabellingSession::LabellingSession(std::shared_ptr<RowEmbedder> embedder, LabelSet labels, const Examples& labelled,
                                   const Examples& pool, std::int64_t seed, const Watcher& watcher,
                                   const Examples& heldOut)
    : m_embedder(std::move(embedder)), m_labels(std::move(labels)) {
    checkLabelsToOffer(m_labels);
    const auto& someRows = labelled.empty() ? pool : labelled;
    m_hasPairs = !someRows.empty() && someRows.front().pair;
    if (!pool.empty() && pool.front().pair.has_value() != m_hasPairs)
        throw InputError({.cause = m_hasPairs ? "The labelled rows have two texts each, and those to label have one"
                                              : "The labelled rows have one text each, and those to label have two",
                          .remedy = "Choose the same columns of text in both"});
    m_warnings = m_embedder->warningsAbout(pool, watcher);
    if (labelled.empty() && (m_hasPairs || 2 * labelNameRows(m_labels).size() < m_labels.names.size()))
        m_warnings.emplace_back("The labels' names say little about the rows, so the first guesses are by chance");

    m_poolRows = offerableRows(pool, {&labelled, &heldOut}, seed, m_warnings, watcher);
    m_pool = m_embedder->vectorsOf(pool, m_poolRows, watcher);
    m_closed.resize(m_poolRows.size());

    const auto known =
        sampleByKey(rowOrder(std::ssize(labelled), 0, 0, false), keysOf(labelled, seed, watcher), mostKnownRows);
    m_labelled = m_embedder->vectorsOf(labelled, known, watcher);
    m_known = m_labelled;
    for (const auto row : known) m_knownLabels.push_back(labelled[row].labels);
    addNameRows(m_labels.names, 0, watcher);
    m_labelled.width = m_pool.width = m_known.width;  // either may have no rows to tell it
    refit(watcher);
}

std::int64_t LabellingSession::rowsLeft() const { return std::ranges::count(m_closed, false); }

void LabellingSession::answer(std::int64_t row, std::vector<int> labels) {
    std::ranges::sort(labels);
    labels.erase(std::ranges::unique(labels).begin(), labels.end());
    const bool areKnown = labels.empty() || (labels.front() >= 0 && labels.back() < std::ssize(m_labels.names));
    if (!areKnown || (!m_labels.multiLabel && labels.size() != 1))
        throw std::invalid_argument("An answer has to be among the session's labels, and as many as a row takes");
    const auto place = placeOf(row);
    if (!place) return;
    m_closed[*place] = true;
    m_answers[*place] = std::move(labels);
    m_needsRefit = true;
}

void LabellingSession::skip(std::int64_t row) {
    reopen(row);
    if (const auto place = placeOf(row)) m_closed[*place] = true;
}

void LabellingSession::reopen(std::int64_t row) {
    const auto place = placeOf(row);
    if (!place) return;
    m_closed[*place] = false;
    if (m_answers.erase(*place) > 0) m_needsRefit = true;
}

int LabellingSession::addLabel(const std::string& name, const Watcher& watcher) {
    auto& names = m_labels.names;
    const auto label = static_cast<int>(std::ranges::find(names, name) - names.begin());
    if (label < std::ssize(names)) return label;
    addNameRows({name}, label, watcher);
    names.push_back(name);
    m_probe.weight.resize(m_probe.weight.size() + m_known.width);
    m_probe.bias.push_back(std::ranges::min(m_probe.bias));
    m_needsRefit = true;
    return label;
}

void LabellingSession::refit(const Watcher& watcher) {
    if (!m_needsRefit) return;
    const auto data = trainingData();
    const auto rows = std::ssize(data.targets) / data.outputs;
    m_probe = fitLinearProbe(data, rowOrder(rows, 0, 0, false),
                             {.loss = {.multiLabel = m_labels.multiLabel},
                              .penalty = labellingPenaltyFor(rows),
                              .start = m_probe,
                              .onEvaluation = [&] { watcher.report({"Fitting the probe"}); }});
    m_needsRefit = false;
}

std::vector<Suggestion> LabellingSession::next(std::int64_t count, const Watcher& watcher) {
    refit(watcher);
    // Skipped rows count as seen too, or their like would be offered in their place.
    auto seen = m_labelled;
    for (std::int64_t place = 0; place < m_pool.rows(); ++place)
        if (m_closed[place]) seen.append(m_pool.of(place));
    auto suggestions = chooseRows(m_pool, m_closed, seen, m_probe, guessRule(), count, watcher);
    for (auto& suggestion : suggestions) suggestion.row = m_poolRows[suggestion.row];
    return suggestions;
}

std::vector<Suggestion> LabellingSession::predict(const Examples& rows, const Watcher& watcher) {
    if (!rows.empty() && rows.front().pair.has_value() != m_hasPairs)
        throw std::invalid_argument("Rows to predict need as many texts as the session's");
    return guessesFor(m_embedder->vectorsOf(rows, watcher), m_probe, guessRule());
}

std::optional<std::int64_t> LabellingSession::placeOf(std::int64_t row) const {
    const auto found = std::ranges::lower_bound(m_poolRows, row);
    if (found == m_poolRows.end() || *found != row) return std::nullopt;
    return found - m_poolRows.begin();
}

// Even a name that says nothing gets its row, or the probe would rule that label out until a row was given it.
void LabellingSession::addNameRows(const Strings& names, int firstLabel, const Watcher& watcher) {
    Examples rows;
    for (const auto& name : names) {
        const auto words = wordsOfLabel(name);
        auto& row = rows.emplace_back(Example{.text = words.empty() ? name : words});
        if (m_hasPairs) row.pair = row.text;
    }
    const auto vectors = m_embedder->vectorsOf(rows, watcher);
    m_known.width = vectors.width;
    m_known.append(vectors.values);
    for (int label = firstLabel; label < firstLabel + std::ssize(names); ++label) m_knownLabels.push_back({label});
}

LabelledVectors LabellingSession::trainingData() const {
    LabelledVectors data{.width = m_known.width, .outputs = std::ssize(m_labels.names), .vectors = m_known.values};
    const auto addTargets = [&](const std::vector<int>& labels) {
        const auto first = data.targets.size();
        data.targets.resize(first + data.outputs);
        for (const int label : labels) data.targets[first + label] = 1;
    };
    std::ranges::for_each(m_knownLabels, addTargets);
    for (const auto& [place, labels] : m_answers) {
        std::ranges::copy(m_pool.of(place), std::back_inserter(data.vectors));
        addTargets(labels);
    }
    return data;
}

GuessRule LabellingSession::guessRule() const {
    const bool mayHaveNone = std::ranges::any_of(m_knownLabels, std::ranges::empty) ||
                             std::ranges::any_of(m_answers, [](const auto& answer) { return answer.second.empty(); });
    return {.multiLabel = m_labels.multiLabel, .needsLabel = !mayHaveNone};
}

}

#include "core/curation/neighbour_votes.h"

#include "core/curation/label_guess.h"
#include "core/curation/neighbours.h"

#include <cmath>

namespace trainyard {
namespace {

constexpr std::size_t votingNeighbours = 16;
constexpr float voteTemperature = 0.05F;
constexpr float leastVote = 0.01F;  // a label that no neighbour has is unlikely, and not impossible
constexpr std::int64_t rowsToWeighVotes = 4000;

// Unlike the log loss, it is not decided by the few rows whose labels are wrong.
double brierScoreWith(float weight, std::span<const float> logVotes, std::span<const float> logits,
                      std::span<const int> labels, std::size_t labelCount) {
    double total = 0;
    std::vector<float> errors(labelCount);
    for (std::size_t first = 0; first < logVotes.size(); first += labelCount) {
        for (std::size_t label = 0; label < labelCount; ++label)
            errors[label] = logits[first + label] + weight * logVotes[first + label];
        toProbabilities(errors, false);
        errors[labels[first / labelCount]] -= 1;
        for (const float error : errors) total += error * error;
    }
    return total;
}

}

NeighbourVotes::NeighbourVotes(const Vectors& vectors, std::vector<TextKey> keys, std::vector<int> labels,
                               std::span<const float> logits, const Watcher& watcher)
    : m_centre(centreOf(vectors)), m_vectors(centred(vectors, m_centre)), m_keys(std::move(keys)),
      m_labels(std::move(labels)), m_labelCount(logits.size() / m_labels.size()) {
    Vectors firstRows{.width = vectors.width};
    firstRows.append(vectors.part(0, rowsToWeighVotes));
    const auto logVotes = logVotesFor(firstRows, m_keys, watcher);
    m_weight = std::ranges::min({0.0F, 0.15F, 0.3F, 0.6F}, {}, [&](float weight) {
        return brierScoreWith(weight, logVotes, logits, m_labels, m_labelCount);
    });
}

void NeighbourVotes::addTo(std::span<float> logits, const Vectors& vectors, std::span<const TextKey> keys,
                           const Watcher& watcher) const {
    if (m_weight == 0) return;
    std::ranges::transform(logits, logVotesFor(vectors, keys, watcher), logits.begin(),
                           [&](float logit, float logVote) { return logit + m_weight * logVote; });
}

std::vector<float> NeighbourVotes::logVotesFor(const Vectors& vectors, std::span<const TextKey> keys,
                                               const Watcher& watcher) const {
    const auto isRepeat = [&](std::int64_t query, std::int64_t row) { return keys[query] == m_keys[row]; };
    const auto found = nearestNeighbours(centred(vectors, m_centre), m_vectors, votingNeighbours, isRepeat, watcher);
    std::vector<float> votes(found.size() * m_labelCount, leastVote);
    for (std::size_t row = 0; row < found.size(); ++row) {
        std::vector<float> shares;
        shares.reserve(found[row].size());
        for (const auto& neighbour : found[row]) shares.push_back(neighbour.similarity / voteTemperature);
        toProbabilities(shares, false);
        for (std::size_t i = 0; i < shares.size(); ++i)
            votes[row * m_labelCount + m_labels[found[row][i].row]] += shares[i];
    }
    for (float& vote : votes) vote = std::log(vote);
    return votes;
}

}

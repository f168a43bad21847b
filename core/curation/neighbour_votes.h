#pragma once

#include "core/curation/text_keys.h"
#include "core/curation/vectors.h"

namespace trainyard {

// What the labels of the most similar rows say of a row's, for one label a row. It tells apart labels that lie too
// close together for a linear probe.
class NeighbourVotes {
public:
    // `logits` are those of probes that did not see these rows. The votes get the weight that improves them most, which
    // may be none. Throws Stopped.
    NeighbourVotes(const Vectors& vectors, std::vector<TextKey> keys, std::vector<int> labels,
                   std::span<const float> logits, const Watcher& watcher);

    // Adds them to the logits of any rows. A row with the same key has no vote.
    void addTo(std::span<float> logits, const Vectors& vectors, std::span<const TextKey> keys,
               const Watcher& watcher) const;

private:
    std::vector<float> logVotesFor(const Vectors& vectors, std::span<const TextKey> keys, const Watcher& watcher) const;

    std::vector<float> m_centre;
    Vectors m_vectors;
    std::vector<TextKey> m_keys;
    std::vector<int> m_labels;
    std::size_t m_labelCount;
    float m_weight = 0;
};

}

#pragma once

#include "core/backend/linear_probe.h"
#include "core/curation/suggestion.h"
#include "core/curation/vectors.h"

namespace trainyard {

// Offers the unlabelled rows that are most worth labelling, and learns from each answer. It starts from the labels'
// names and any rows that are labelled already. Use it on one thread at a time. A `row` is a position in `pool`.
// Whatever takes a Watcher may throw Stopped, and the session can go on after that.
class LabellingSession {
public:
    // Computes the vectors, and fits the first probe. `labelled` may be empty. It never offers a row of the pool that
    // has no text, or repeats an earlier one or one of `labelled` or `heldOut`; the probe does not learn from the
    // last. Of more than mostPoolRows it takes a sample. Throws InputError if there are too few labels.
    LabellingSession(std::shared_ptr<RowEmbedder> embedder, LabelSet labels, const Examples& labelled,
                     const Examples& pool, std::int64_t seed, const Watcher& watcher = {},
                     const Examples& heldOut = {});

    const LabelSet& labels() const { return m_labels; }
    const Strings& warnings() const { return m_warnings; }
    // How many rows can still be offered, and how many of the pool have been given labels.
    std::int64_t rowsLeft() const;
    std::int64_t rowsAnswered() const { return std::ssize(m_answers); }

    // These three are instant, and each replaces what was said of the row before. They pass over a row that cannot be
    // offered. With several labels a row, `labels` may be empty.
    void answer(std::int64_t row, std::vector<int> labels);
    void skip(std::int64_t row);
    // Takes back an answer or a skip.
    void reopen(std::int64_t row);
    // Returns its position, which is after all others unless it is there already.
    int addLabel(const std::string& name, const Watcher& watcher = {});

    // Fits the probe to the answers so far, starting from the last fit. It does nothing if they have not changed.
    void refit(const Watcher& watcher = {});
    // Refits, and gives up to `count` rows that are unlike each other, the most worth labelling first.
    std::vector<Suggestion> next(std::int64_t count, const Watcher& watcher = {});
    // What the last fit makes of any rows, such as one whose answer was taken back. Suggestion::row counts in `rows`.
    std::vector<Suggestion> predict(const Examples& rows, const Watcher& watcher = {});

private:
    std::optional<std::int64_t> placeOf(std::int64_t row) const;
    void addNameRows(const Strings& names, int firstLabel, const Watcher& watcher);
    LabelledVectors trainingData() const;
    GuessRule guessRule() const;

    std::shared_ptr<RowEmbedder> m_embedder;
    LabelSet m_labels;
    bool m_hasPairs = false;
    Strings m_warnings;

    Vectors m_known;  // of the labelled rows and the labels' names
    std::vector<std::vector<int>> m_knownLabels;
    Vectors m_labelled;                    // of the labelled rows alone
    std::vector<std::int64_t> m_poolRows;  // those that can be offered, ascending. A place is a position in this
    Vectors m_pool;
    std::vector<bool> m_closed;                          // by place: answered or skipped
    std::map<std::int64_t, std::vector<int>> m_answers;  // by place

    LinearLayer m_probe;
    bool m_needsRefit = true;
};

}

#pragma once

#include "core/config/config.h"
#include "core/data/examples.h"

#include <set>
#include <unordered_map>

namespace trainyard {

inline constexpr std::size_t mostLabels = 20'000;

// The labels of a run, from data.label_names or else from those seen in training: numbers in order of value,
// other text in order of bytes. Throws InputError.
LabelSet settleLabels(const std::set<std::string>& seen, bool multiLabel, const DataConfig& data);

// Throws InputError if there are too few labels to train a classifier.
void checkEnoughLabels(const LabelSet& labels);

// Warns of labels that are probably spellings of one label, or several labels joined in one cell.
Strings labelWarnings(const LabelSet& labels);

class LabelIndex {
public:
    explicit LabelIndex(const LabelSet& labels);
    std::optional<int> findName(const std::string& label) const;
    // By name or, if the data gives positions, by position.
    std::optional<int> find(const std::string& label) const;

private:
    std::unordered_map<std::string, int> m_positions;
    std::int64_t m_count;
    bool m_byPosition;
};

}

#pragma once

#include "core/curation/label_guess.h"

#include <cstdint>

// How far a row's answer is from what was predicted for it.
namespace trainyard {

struct AuditFinding {
    std::int64_t row = 0;  // a position in the rows that were audited
    double score = 0;      // from 0 to 1; above 0.5 if the row is suspect
    // Whether the probes would change the row. The others are listed too, but their suggestion is no correction.
    bool isSuspect = false;
    std::vector<int> suggested;         // ascending; one label, unless a row may have several
    std::vector<LabelGuess> likeliest;  // up to guessesPerRow
    double suggestedValue = 0;          // for rows with a score, in place of those two
};

// The score is the likeliest other label's share of its own probability and the given label's.
AuditFinding judgeLabel(int given, std::span<const float> probabilities);
// For a row with any number of labels, by its most doubtful one. A label is to be added if it is more likely than not,
// and removed if it is less likely here than in just any row. `rates` has each label's share of all rows.
AuditFinding judgeLabels(const std::vector<int>& given, std::span<const float> probabilities,
                         std::span<const double> rates, bool mayHaveNone);
// For all rows with a score. One is suspect if its error is more than three times the usual.
std::vector<AuditFinding> judgeValues(std::span<const double> given, std::span<const double> predicted);

}

#pragma once

#include "core/curation/label_guess.h"
#include "core/curation/vectors.h"
#include "core/data/dataset.h"

// Ranks rows by how likely their label is wrong. Each row is judged by probes that saw neither it nor a repeat of it.
namespace trainyard {

struct AuditFinding {
    std::int64_t row = 0;  // a position in the rows that were audited
    double score = 0;      // from 0 to 1; the higher, the more suspect
    // Whether the probes would change the row. The others are listed too, but their suggestion is no correction.
    bool isSuspect = false;
    std::vector<int> suggested;         // ascending; one label, unless a row may have several
    std::vector<LabelGuess> likeliest;  // up to guessesPerRow
    double suggestedValue = 0;          // for rows with a score, in place of those two
};

struct Audit {
    std::vector<AuditFinding> findings;  // one for each row, the most suspect first
    std::int64_t suspects = 0;
    Strings warnings;
};

// True for single_label, multi_label and regression.
bool canAudit(const std::string& task);
// Throws InputError, which says what can be audited, for any other task.
void checkCanAudit(const std::string& task);

// The rows of the training file: those that train, and the validation rows if they were drawn from it. In file order.
Examples rowsOfTrainingFile(const Dataset& dataset);

// With no names in `labels`, each row has a score: a double in its annotation. The order of the rows does not change
// their findings. Throws InputError if there are too few rows to learn from, or Stopped.
Audit auditRows(const Examples& rows, const LabelSet& labels, RowEmbedder& embedder, std::int64_t seed,
                const Watcher& watcher = {});

}

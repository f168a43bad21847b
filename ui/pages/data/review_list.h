#pragma once

#include "core/curation/vectors.h"
#include "core/data/corrected_rows.h"

#include <map>

namespace trainyard::ui {

// An audit's finding, with labels by name: their positions change with the corrections.
struct ReviewItem {
    std::size_t row = 0;  // in CorrectedRows
    Strings texts;
    double score = 0;
    bool isSuspect = false;
    Strings had;        // the row's labels or score when it was audited
    Strings suggested;  // the same as `had`, unless it is suspect
    std::map<std::string, double> probabilities;
    std::size_t copies = 1;  // identical rows, which one decision changes alike
};

// The rows to review, the most suspect first.
struct ReviewList {
    std::vector<ReviewItem> items;
    std::size_t rowsAudited = 0;
    Corrections renames;  // those that the labels' names came from
    Strings warnings;
};

// Audits the training file's rows as they are corrected, and lists those that nobody has decided on yet, up to a
// limit. Throws InputError or Stopped.
ReviewList listForReview(const CorrectedRows& rows, RowEmbedder& embedder, std::int64_t seed, const Watcher& watcher);

Corrections renamesIn(const Corrections& corrections);
// Whether these are the same labels in any order, or the same score.
bool isSameAnswer(Strings first, Strings second, AnswerKind kind);

}

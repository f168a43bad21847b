#pragma once

#include "core/curation/audit_finding.h"
#include "core/curation/vectors.h"
#include "core/data/corrected_rows.h"

// Ranks rows by how likely their label is wrong. Each row is judged by probes that saw neither it nor a repeat of it.
namespace trainyard {

struct Audit {
    std::vector<AuditFinding> findings;  // the most suspect first
    std::int64_t suspects = 0;           // how many of them, at their start, are suspect
    Strings warnings;
};

// True for single_label, multi_label and regression.
bool canAudit(const std::string& task);
// Throws InputError, which says what can be audited, for any other task.
void checkCanAudit(const std::string& task);

// Gives a finding for every row. With no names in `labels`, each row has a score: a double in its annotation. The order
// of the rows does not change their findings. Throws InputError if there are too few rows to learn from, or Stopped.
Audit auditRows(const Examples& rows, const LabelSet& labels, RowEmbedder& embedder, std::int64_t seed,
                const Watcher& watcher = {});

// The same for the corrected rows of the training file, those that are held out of it too. A finding's row is its
// number in `rows`. Rows that someone has added or decided on teach the probes, and get no finding.
Audit auditTrainingFile(const CorrectedRows& rows, RowEmbedder& embedder, std::int64_t seed,
                        const Watcher& watcher = {});

}

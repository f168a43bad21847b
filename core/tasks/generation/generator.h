#pragma once

#include "core/base/json.h"
#include "core/metrics/text_overlap.h"
#include "core/tasks/generation/infilling.h"

namespace trainyard {

// Rows to score a Generator on. Rows with the same sources are decoded once, and their targets are the references.
struct ReferenceSet {
    ReferenceSet() = default;
    ReferenceSet(const Examples& examples, const Infilling& infilling, const Watcher& watcher);

    EncodedRows rows;  // one for each target
    std::vector<std::int64_t> firstRows;
    std::vector<Writing> writings;  // with no outputs yet
};

struct WritingReport {
    Results metrics;
    std::vector<Writing> writings;
};

Json toJson(const WritingReport& report);

// Generates and scores texts with a learner. The ranks share out the rows, and each gets all the results.
struct Generator {
    Learner& learner;
    const Infilling& infilling;
    Peers& peers;
    Watcher watcher;

    Strings write(const EncodedRows& rows, std::span<const std::int64_t> which, const std::string& task) const;
    // Decodes at most `mostSources` evenly spaced sources, or all if it is 0. The loss covers all rows.
    WritingReport score(const ReferenceSet& references, std::int64_t mostSources, const std::string& task) const;
};

}

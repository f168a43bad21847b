#pragma once

#include "core/base/json.h"
#include "core/metrics/text_overlap.h"
#include "core/tasks/generation/infilling.h"

namespace trainyard {

// Rows to score a writer on. Those with the same sources are decoded once, and each one's targets are references.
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

// Uses a learner to write and to be scored. The ranks share out the rows, and each gets all the results.
struct Generator {
    Learner& learner;
    const Infilling& infilling;
    Peers& peers;
    Watcher watcher;

    Strings write(const EncodedRows& rows, std::span<const std::int64_t> which, const std::string& task) const;
    // Decodes `mostSources`, spread evenly, or with 0 all of them. The loss is over all rows.
    WritingReport score(const ReferenceSet& references, std::int64_t mostSources, const std::string& task) const;
};

}

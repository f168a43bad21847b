#pragma once

#include "core/metrics/results.h"

#include <cstdint>
#include <span>

namespace trainyard {

// A model's output for a source, with the reference texts to compare it to.
struct Writing {
    std::string source;
    std::string output;
    Strings references;
    std::int64_t line = 0;
};

// In lower case, split at spaces and around each punctuation mark and Chinese character.
Strings scoredWords(std::string_view text);
// Corpus BLEU-4 from 0 to 1, unsmoothed, then the means of each output's best ROUGE F1 and exact match.
Results overlapMetrics(std::span<const Writing> writings);
double rougeL(const Writing& writing);

}

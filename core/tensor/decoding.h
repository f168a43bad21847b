#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace trainyard {

// A hypothesis of the step before, with one more token. In the first step the parent is a source's row.
struct Continuation {
    std::int64_t parent = 0;
    std::int64_t token = 0;
    std::int64_t position = 0;
    std::vector<std::int64_t> banned;  // may not come next
};

struct Candidate {
    std::int64_t token = 0;
    double logProbability = 0;
};

// Generates from a batch of sources, a token at a time.
class Decoding {
public:
    virtual ~Decoding() = default;
    // For each hypothesis, up to `count` next tokens, the likeliest first.
    virtual std::vector<std::vector<Candidate>> step(std::span<const Continuation> hypotheses, std::int64_t count) = 0;
};

}

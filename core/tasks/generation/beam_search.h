#pragma once

#include "core/tensor/decoding.h"
#include "core/text/segmenter.h"

#include <functional>

namespace trainyard {

struct SearchSpec {
    std::int32_t start = 0;
    std::int32_t end = 0;
    std::int64_t beams = 1;  // 1 is greedy
    std::int64_t steps = 0;
    double lengthPenalty = 0;
    std::int64_t noRepeatNgram = 0;
};

double penalized(double logProbability, std::size_t length, double lengthPenalty);

// Each source's best tokens, without the start and end tokens. `positions` has the position of each start token.
// `beforeStep` may throw to end the search.
std::vector<TokenIds> beamSearch(Decoding& decoding, std::span<const std::int64_t> positions, const SearchSpec& spec,
                                 const std::function<void()>& beforeStep = {});

}

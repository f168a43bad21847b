#pragma once

#include <cstdint>
#include <iterator>
#include <vector>

namespace trainyard {

// A generation row is its source, then target tokens, then a query for the token after each of the last few of those.
struct Infill {
    std::int64_t sourceLength = 0;
    std::int64_t queries = 0;
};

// Where a rank's rows lie in the batch that all ranks share, so that dropout falls as it would in one process.
struct ShardOffsets {
    std::int64_t rowsBefore = 0;
    std::int64_t tokensBefore = 0;
    std::int64_t outputsBefore = 0;
    std::int64_t longestRow = 0;
    std::int64_t mostOutputs = 0;
};

// Who is left with the sum of all ranks' pending gradients after a batch.
enum class GradientSync { None, OnFirstRank, OnAllRanks };

// Sequences packed end to end, with no padding.
struct Batch {
    std::vector<std::int64_t> tokens;
    std::vector<std::int64_t> types;
    std::vector<std::int64_t> offsets{0};  // row r is tokens[offsets[r], offsets[r + 1])
    std::vector<float> targets;            // rows by labels, 1 for each true label; empty when predicting
    std::vector<std::int64_t> positions;   // if empty, they count from 0 in each row
    std::vector<Infill> infills;           // one a row, for generation
    std::vector<std::int64_t> answers;     // the token that each query should give
    ShardOffsets shard;
    GradientSync gradientSync = GradientSync::None;

    std::int64_t rows() const { return std::ssize(offsets) - 1; }
    std::int64_t lengthOf(std::int64_t row) const { return offsets[row + 1] - offsets[row]; }
    // How many of the row's vectors the head reads: its queries', or else its first token's.
    std::int64_t outputsOf(std::int64_t row) const { return infills.empty() ? 1 : infills[row].queries; }
};

// The rows from `first` up to `end`, with their surroundings.
Batch partOf(const Batch& whole, std::int64_t first, std::int64_t end);

}

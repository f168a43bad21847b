#include "core/backend/kernels/batch_tensors.h"

#include <algorithm>
#include <numeric>

namespace trainyard::backend {
namespace {

std::vector<std::int64_t> placeOfEach(const std::vector<std::int64_t>& offsets) {
    std::vector<std::int64_t> places(offsets.back());
    for (std::size_t i = 1; i < offsets.size(); ++i)
        std::iota(places.begin() + offsets[i - 1], places.begin() + offsets[i], 0);
    return places;
}

std::vector<std::int32_t> asInt32(const std::vector<std::int64_t>& values) { return {values.begin(), values.end()}; }

}

std::vector<std::int64_t> rangeOfEach(const std::vector<std::int64_t>& offsets) {
    std::vector<std::int64_t> ranges;
    for (std::int64_t range = 0; range + 1 < std::ssize(offsets); ++range) ranges.resize(offsets[range + 1], range);
    return ranges;
}

void BatchTensors::stageTokens(const Batch& batch, Upload& upload) {
    upload.add(batch.tokens, tokens);
    upload.add(batch.types, types);
    upload.add(tokenPositions(batch), positions);
    upload.add(outputRowsOf(batch), outputRows);
    upload.add(batch.answers, answers);
}

void BatchTensors::stageSequences(const Batch& batch, Upload& upload) {
    std::vector<std::int64_t> seen;
    std::vector<std::int64_t> firstOutputs{0};
    std::vector<float> counts;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const auto mask = attentionMaskOf(batch, row);
        for (std::int64_t token = 0; token < mask.length; ++token) seen.push_back(mask.prefix(token));
        firstOutputs.push_back(firstOutputs.back() + batch.outputsOf(row));
        counts.push_back(static_cast<float>(std::max<std::int64_t>(1, batch.outputsOf(row))));
    }
    upload.add(rangeOfEach(batch.offsets), tokenSequences);
    upload.add(placeOfEach(batch.offsets), tokenPlaces);
    upload.add(seen, prefixes);
    upload.add(rangeOfEach(firstOutputs), outputSequences);
    upload.add(placeOfEach(firstOutputs), outputPlaces);
    upload.add(counts, outputCounts);
    upload.add(asInt32(batch.offsets), tokenOffsets);
    upload.add(asInt32(firstOutputs), outputOffsets);
}

void BatchTensors::stageSegments(const std::vector<CausalSegment>& segments, Upload& upload) {
    std::vector<std::int64_t> firstTokens{0};
    std::vector<std::int64_t> firstKeys{0};
    std::vector<std::int64_t> keys;
    for (const auto& segment : segments) {
        for (const auto range : segment.keyRanges())
            for (std::int64_t i = 0; i < range.count; ++i) keys.push_back(range.first + i);
        firstTokens.push_back(segment.rows.first + segment.rows.count);
        firstKeys.push_back(std::ssize(keys));
    }
    upload.add(asInt32(firstTokens), tokenOffsets);
    upload.add(asInt32(firstKeys), keyOffsets);
    if (firstKeys != firstTokens) upload.add(keys, keyRows);
}

}

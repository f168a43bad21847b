#pragma once

#include "core/backend/kernels/causal_layout.h"
#include "core/backend/kernels/transfers.h"

namespace trainyard::backend {

// All that the layers read of a batch, on the model's device. It is uploaded in one go, so that no layer copies
// anything. The tensors hold int64 unless they say otherwise, and are only read.
struct BatchTensors {
    // For every model.
    void stageTokens(const Batch& batch, Upload& upload);
    at::Tensor tokens;
    at::Tensor types;
    at::Tensor positions;
    at::Tensor outputRows;
    at::Tensor answers;

    // For an encoder. A place counts from the sequence's first token, or from its first output row.
    void stageSequences(const Batch& batch, Upload& upload);
    at::Tensor tokenSequences;
    at::Tensor tokenPlaces;
    at::Tensor prefixes;  // see AttentionMask
    at::Tensor outputSequences;
    at::Tensor outputPlaces;
    at::Tensor outputCounts;   // of each sequence, as float32 and at least 1
    at::Tensor tokenOffsets;   // int32: where each sequence starts, and where the last ends
    at::Tensor outputOffsets;  // the same among the output rows

    // For a decoder, whose segments take the place of sequences in tokenOffsets.
    void stageSegments(const std::vector<CausalSegment>& segments, Upload& upload);
    at::Tensor keyRows;     // the tokens that each segment sees, end to end; undefined if each sees only its own
    at::Tensor keyOffsets;  // int32: where each segment's start among those

    // The models that need these stage them.
    std::vector<at::Tensor> poolingWeights;  // see SequencePooling
    at::Tensor outputEndings;                // for preferences, the ending that each output row lies in
};

// For each element, the number of the range that it lies in. Range r is from offsets[r] up to offsets[r + 1].
std::vector<std::int64_t> rangeOfEach(const std::vector<std::int64_t>& offsets);

}

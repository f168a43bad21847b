#pragma once

#include "core/backend/nn/pass.h"

#include <deque>

namespace trainyard::backend {

struct EmbeddingLoss {
    at::Tensor value;     // in float64
    at::Tensor gradient;  // with respect to the vectors
    at::Tensor outcomes;  // for each tuple: its positive's rank from 1, or a scored pair's cosine
};

// A batch's tuples on the device, once the upload has been sent.
struct TupleTensors {
    TupleTensors(const std::vector<TextTuple>& tuples, Upload& upload);
    TupleTensors(const TupleTensors&) = delete;
    TupleTensors& operator=(const TupleTensors&) = delete;

    at::Tensor anchors;     // among the sequences
    at::Tensor candidates;  // all other sequences
    at::Tensor positives;   // each tuple's, among the candidates
    at::Tensor scores;
    // For each block of anchors, the cells that do not count, as places in its flat matrix of scores.
    std::deque<at::Tensor> excluded;
};

// The loss of a batch's tuples, from a vector for each of their sequences, and `share` times its gradient. Only the
// vectors' directions matter.
EmbeddingLoss embeddingLoss(const LossSpec& spec, const at::Tensor& vectors, const TupleTensors& tuples, double share);
// The loss of all ranks' tuples together. `share` is this rank's part of the whole batch's, and the gradient and the
// outcomes are those of its own tuples.
EmbeddingLoss embeddingLossOfRanks(const LossSpec& spec, const at::Tensor& vectors,
                                   const std::vector<TextTuple>& tuples, double share, Peers& peers);
// What a rank that has no tuples calls in its place.
void attendEmbeddingLoss(Peers& peers);

// Each row divided by its length. A row of zeros stays one.
at::Tensor unitRows(const at::Tensor& vectors);

}

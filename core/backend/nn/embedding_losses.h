#pragma once

#include "core/backend/kernels/ranks.h"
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

// The tuples of a whole batch, which ranks may have shared out.
struct BatchTuples {
    std::vector<TextTuple> all;
    RowRange own;
    double share = 0;  // of the update
};

// `share` is that of this rank's tuples. Without `ranks`, they are the whole batch.
BatchTuples gatherTuples(const std::vector<TextTuple>& own, double share, const Ranks* ranks);
// The loss of a batch's tuples, and its gradient times their share. `vectors` has a row for each of this rank's
// sequences, of which only the direction matters. The gradient and the outcomes are those of this rank's tuples.
EmbeddingLoss embeddingLoss(const LossSpec& spec, const at::Tensor& vectors, const BatchTuples& tuples,
                            const TupleTensors& tensors, const Ranks* ranks);
// What a rank that has no tuples calls in place of both.
void attendEmbeddingLoss(const Ranks& ranks);

// Each row divided by its length. A row of zeros stays one.
at::Tensor unitRows(const at::Tensor& vectors);

}

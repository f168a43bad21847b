#include "core/backend/nn/embedding_losses.h"

#include "core/tensor/cosent.h"

#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <cmath>

namespace trainyard::backend {
namespace {

// The scores of this many anchors are made at a time, so that memory does not grow with the square of a batch.
constexpr std::int64_t anchorsAtOnce = 256;

at::Tensor lengthsOfRows(const at::Tensor& vectors) { return vectors.square().sum(1, true).sqrt_().clamp_min_(1e-12); }

// Where the anchors are among a batch's sequences, and the candidates: all other sequences.
struct TupleLayout {
    std::vector<std::int64_t> anchors;
    std::vector<std::int64_t> candidates;
    std::vector<std::int64_t> positives;    // each tuple's, among the candidates
    std::vector<std::int64_t> candidateOf;  // for each sequence; -1 for an anchor

    explicit TupleLayout(const std::vector<TextTuple>& tuples) {
        for (const auto& tuple : tuples) {
            anchors.push_back(std::ssize(candidateOf));
            positives.push_back(std::ssize(candidates));
            candidateOf.push_back(-1);
            for (std::int64_t i = 1; i < tuple.sequences; ++i) {
                candidates.push_back(std::ssize(candidateOf));
                candidateOf.push_back(std::ssize(candidates) - 1);
            }
        }
    }
};

// The cells that do not count in the scores of the anchors from `first` up to `end`, as places in their flat matrix.
std::vector<std::int64_t> excludedCells(const std::vector<TextTuple>& tuples, const TupleLayout& layout,
                                        std::int64_t first, std::int64_t end) {
    std::vector<std::int64_t> cells;
    for (auto tuple = first; tuple < end; ++tuple) {
        for (const auto sequence : tuples[tuple].notNegatives) {
            if (sequence < 0 || sequence >= std::ssize(layout.candidateOf))
                throw std::invalid_argument("A tuple's notNegatives name a sequence that the batch does not have");
            if (const auto column = layout.candidateOf[sequence]; column >= 0 && column != layout.positives[tuple])
                cells.push_back((tuple - first) * std::ssize(layout.candidates) + column);
        }
    }
    return cells;
}

// The mean cross-entropy of each anchor's choice of its positive among all candidates.
EmbeddingLoss inBatchNegativesLoss(const at::Tensor& units, const TupleTensors& tuples, double scale) {
    const auto count = tuples.anchors.size(0);
    const auto candidates = units.index_select(0, tuples.candidates);
    const auto ofCandidates = at::zeros_like(candidates);
    EmbeddingLoss loss{units.new_zeros({}, at::kDouble), at::zeros_like(units), units.new_empty({count})};
    for (std::int64_t first = 0; first < count; first += anchorsAtOnce) {
        const auto end = std::min(count, first + anchorsAtOnce);
        const auto rows = tuples.anchors.slice(0, first, end);
        const auto answers = tuples.positives.slice(0, first, end).unsqueeze(1);
        const auto anchors = units.index_select(0, rows);
        const auto scores = anchors.mm(candidates.t()).mul_(scale);
        scores.view(-1).index_fill_(0, tuples.excluded[first / anchorsAtOnce], -INFINITY);
        // A tie counts against the positive, so that a model with one vector for all texts does not look perfect.
        loss.outcomes.slice(0, first, end).copy_(scores.ge(scores.gather(1, answers)).sum(1));

        const auto logChances = scores.log_softmax(1);
        const auto ofAnswers = logChances.gather(1, answers);
        loss.value.sub_(ofAnswers.sum(at::kDouble).div_(static_cast<double>(count)));
        const auto ofCosines =
            logChances.exp_().scatter_(1, answers, ofAnswers.expm1()).mul_(scale / static_cast<double>(count));
        loss.gradient.index_copy_(0, rows, ofCosines.mm(candidates));
        ofCandidates.addmm_(ofCosines.t(), anchors);
    }
    loss.gradient.index_copy_(0, tuples.candidates, ofCandidates);
    return loss;
}

// CoSENT's value and its gradient by the cosines, all in float64. The CPU sorts the pairs, which takes little memory.
// A GPU compares each pair with each, so that nothing has to be read back.
std::pair<at::Tensor, at::Tensor> coSentOfCosines(const at::Tensor& cosines, const at::Tensor& scores, double scale) {
    if (cosines.is_cpu()) {
        const auto count = static_cast<std::size_t>(cosines.size(0));
        const auto [value, gradient] =
            coSentOf({cosines.const_data_ptr<double>(), count}, {scores.const_data_ptr<double>(), count}, scale);
        return {cosines.new_full({}, value), at::tensor(gradient)};
    }
    const auto margins =
        cosines.unsqueeze(1).sub(cosines).mul_(scale).masked_fill_(scores.unsqueeze(1).ge(scores), -INFINITY);
    const auto value = margins.logsumexp({0, 1}).logaddexp(cosines.new_zeros({}));
    const auto shares = margins.sub_(value).exp_();
    return {value, shares.sum(1).sub_(shares.sum(0)).mul_(scale)};
}

EmbeddingLoss coSentLoss(const at::Tensor& units, const TupleTensors& tuples, double scale) {
    if (tuples.candidates.size(0) != tuples.anchors.size(0))
        throw std::invalid_argument("CoSENT needs tuples of two sequences");
    const auto texts = units.view({-1, 2, units.size(1)}).unbind(1);
    const auto cosines = texts[0].mul(texts[1]).sum(1);
    const auto [value, ofCosines] = coSentOfCosines(cosines.to(at::kDouble), tuples.scores, scale);
    const auto factors = ofCosines.to(at::kFloat).view({-1, 1, 1});
    return {value, at::stack({texts[1], texts[0]}, 1).mul_(factors).view(units.sizes()), cosines};
}

EmbeddingLoss lossOfDirections(const LossSpec& spec, const at::Tensor& vectors, const TupleTensors& tuples) {
    const auto lengths = lengthsOfRows(vectors);
    const auto units = vectors.div(lengths).contiguous();
    auto loss =
        (spec.kind == LossKind::CoSent ? coSentLoss : inBatchNegativesLoss)(units, tuples, spec.similarityScale);
    loss.gradient.sub_(units.mul(loss.gradient.mul(units).sum(1, true))).div_(lengths);
    return loss;
}

EmbeddingLoss lossOverSizes(const LossSpec& spec, const at::Tensor& vectors, const TupleTensors& tuples) {
    if (spec.matryoshkaSizes.empty()) return lossOfDirections(spec, vectors, tuples);
    EmbeddingLoss sum{.value = vectors.new_zeros({}, at::kDouble), .gradient = at::zeros_like(vectors)};
    for (const auto size : spec.matryoshkaSizes) {
        if (size < 1 || size > vectors.size(1))
            throw std::invalid_argument("A Matryoshka size must be from 1 to the size of the vectors");
        auto loss = lossOfDirections(spec, vectors.narrow(1, 0, size), tuples);
        sum.value.add_(loss.value);
        sum.gradient.narrow(1, 0, size).add_(loss.gradient);
        if (size == vectors.size(1)) sum.outcomes = std::move(loss.outcomes);
    }
    if (!sum.outcomes.defined()) sum.outcomes = lossOfDirections(spec, vectors, tuples).outcomes;
    return sum;
}

template <typename Number>
void appendNumber(std::string& bytes, Number number) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

template <typename Number>
Number takeNumber(std::string_view& bytes) {
    Number number{};
    bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
    bytes.remove_prefix(sizeof number);
    return number;
}

std::string packedTuples(const std::vector<TextTuple>& tuples, double share) {
    std::string bytes;
    appendNumber(bytes, share);
    for (const auto& [sequences, score, notNegatives] : tuples) {
        appendNumber(bytes, sequences);
        appendNumber(bytes, score);
        appendNumber(bytes, notNegatives.size());
        for (const auto sequence : notNegatives) appendNumber(bytes, sequence);
    }
    return bytes;
}

void appendPackedTuples(BatchTuples& whole, std::string_view bytes) {
    whole.share += takeNumber<double>(bytes);
    while (!bytes.empty()) {
        auto& tuple = whole.all.emplace_back();
        tuple.sequences = takeNumber<std::int64_t>(bytes);
        tuple.score = takeNumber<float>(bytes);
        tuple.notNegatives.resize(takeNumber<std::size_t>(bytes));
        for (auto& sequence : tuple.notNegatives) sequence = takeNumber<std::int64_t>(bytes);
    }
}

}

TupleTensors::TupleTensors(const std::vector<TextTuple>& tuples, Upload& upload) {
    const TupleLayout layout(tuples);
    upload.add(layout.anchors, anchors);
    upload.add(layout.candidates, candidates);
    upload.add(layout.positives, positives);
    std::vector<double> given(tuples.size());
    std::ranges::transform(tuples, given.begin(), &TextTuple::score);
    upload.add(given, scores);
    const auto count = std::ssize(tuples);
    for (std::int64_t first = 0; first < count; first += anchorsAtOnce)
        upload.add(excludedCells(tuples, layout, first, std::min(count, first + anchorsAtOnce)),
                   excluded.emplace_back());
}

BatchTuples gatherTuples(const std::vector<TextTuple>& own, double share, const Ranks* ranks) {
    if (!ranks) return {.all = own, .own = {0, std::ssize(own)}, .share = share};
    auto& peers = ranks->peers();
    const auto parts = peers.gather(packedTuples(own, share));
    BatchTuples whole;
    for (int rank = 0; rank < peers.size(); ++rank) {
        if (rank == peers.rank()) whole.own = {std::ssize(whole.all), std::ssize(own)};
        appendPackedTuples(whole, parts[rank]);
    }
    return whole;
}

// Every rank works out the whole loss. That costs little beside the encoder, and no gradients have to travel back.
EmbeddingLoss embeddingLoss(const LossSpec& spec, const at::Tensor& vectors, const BatchTuples& tuples,
                            const TupleTensors& tensors, const Ranks* ranks) {
    const auto [all, firstOwn] = ranks ? ranks->gatherRows(vectors) : GatheredRows{.all = vectors};
    const auto loss = lossOverSizes(spec, all, tensors);
    return {.value = loss.value,
            .gradient = loss.gradient.narrow(0, firstOwn, vectors.size(0)).mul_(tuples.share),
            .outcomes = loss.outcomes.narrow(0, tuples.own.first, tuples.own.count)};
}

void attendEmbeddingLoss(const Ranks& ranks) {
    gatherTuples({}, 0, &ranks);
    ranks.gatherRows({});
}

at::Tensor unitRows(const at::Tensor& vectors) { return vectors.div(lengthsOfRows(vectors)); }

}

#include "core/backend/nn/contrastive.h"

#include <ATen/ops/cat.h>

namespace trainyard::backend {
namespace {

at::Tensor gradientOfWholeBatch(const at::Tensor& vectors, const at::Tensor& truth) {
    const auto lengths = vectors.square().sum(1, true).sqrt_().clamp_min_(1e-12);
    const auto units = vectors.div(lengths);
    const auto picks = units.mm(units.t()).div_(contrastiveTemperature).fill_diagonal_(-1e9).softmax(1);
    // A row that shares no label with another has no loss, and is only a wrong pick for the others.
    const auto shared = truth.mm(truth.t()).fill_diagonal_(0);
    const auto wanted = shared.div(shared.sum(1, true).clamp_min_(1));
    const auto ofCosines =
        picks.mul(wanted.sum(1, true)).sub_(wanted).div_(contrastiveTemperature * static_cast<double>(units.size(0)));
    const auto ofUnits = ofCosines.add(ofCosines.t()).mm(units);
    return ofUnits.sub(units.mul(ofUnits.mul(units).sum(1, true))).div_(lengths);
}

}

at::Tensor contrastiveGradient(const at::Tensor& vectors, const at::Tensor& truth, double share, const Ranks* ranks) {
    const auto rows = vectors.size(0);
    const auto width = vectors.size(1);
    if (!ranks) return gradientOfWholeBatch(vectors, truth).mul_(share);

    // Each row travels as its vector, its targets and its part of the share.
    const auto [whole, firstOwn] =
        ranks->gatherRows(at::cat({vectors, truth, truth.new_full({rows, 1}, share / static_cast<double>(rows))}, 1));
    return gradientOfWholeBatch(whole.narrow(1, 0, width), whole.narrow(1, width, truth.size(1)))
        .narrow(0, firstOwn, rows)
        .mul(whole.select(1, -1).sum());
}

void attendContrastiveGradient(const Ranks& ranks) { ranks.gatherRows({}); }

}

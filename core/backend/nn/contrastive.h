#pragma once

#include "core/backend/kernels/ranks.h"

// The supervised contrastive loss of Khosla et al. (2020). For each row it is the cross-entropy of picking the rows
// that share a label with it among all others in the batch, by the cosines of their vectors.
namespace trainyard::backend {

inline constexpr double contrastiveTemperature = 0.1;

// The gradient of the rows' mean loss by `vectors`, times the share of the update that the batch has. With `ranks`,
// the arguments are of this rank's part, and the other ranks' rows count too.
at::Tensor contrastiveGradient(const at::Tensor& vectors, const at::Tensor& truth, double share, const Ranks* ranks);
// For a rank whose part has no rows, while the others are in contrastiveGradient.
void attendContrastiveGradient(const Ranks& ranks);

}

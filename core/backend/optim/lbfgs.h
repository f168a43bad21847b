#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

namespace trainyard::backend {

struct ValueAndGradient {
    double value = 0;
    at::Tensor gradient;
};

using Objective = std::function<ValueAndGradient(const at::Tensor& point)>;
// Multiplies a gradient by a guess at the inverse of the Hessian.
using Preconditioner = std::function<at::Tensor(const at::Tensor& gradient)>;

// Minimizes a smooth, convex and positive function by L-BFGS, starting at `point`.
at::Tensor minimize(const Objective& objective, const Preconditioner& precondition, at::Tensor point);

}

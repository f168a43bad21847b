#include "core/backend/optim/lbfgs.h"

#include <deque>
#include <vector>

namespace trainyard::backend {
namespace {

constexpr int mostIterations = 100;
constexpr int mostHalvings = 20;
constexpr std::size_t historyLength = 10;
constexpr double sufficientDecrease = 1e-4;
constexpr double tolerance = 1e-5;  // of the value, as the decrease that one more step promises

double innerProduct(const at::Tensor& first, const at::Tensor& second) {
    return first.mul(second).sum().item<double>();
}

struct PastStep {
    at::Tensor move;
    at::Tensor gradientChange;
    double curvature = 0;  // the inner product of the two
};

// The two-loop recursion: the gradient times the inverse Hessian that the past steps suggest.
at::Tensor newtonStep(const at::Tensor& gradient, const std::deque<PastStep>& history,
                      const Preconditioner& precondition) {
    auto step = gradient.clone();
    std::vector<double> shares(history.size());
    for (auto i = history.size(); i-- > 0;) {
        shares[i] = innerProduct(history[i].move, step) / history[i].curvature;
        step.sub_(history[i].gradientChange, shares[i]);
    }
    step = precondition(step);
    if (!history.empty()) {
        const auto& change = history.back().gradientChange;
        step.mul_(history.back().curvature / innerProduct(change, precondition(change)));
    }
    for (std::size_t i = 0; i < history.size(); ++i)
        step.add_(history[i].move, shares[i] - innerProduct(history[i].gradientChange, step) / history[i].curvature);
    return step;
}

}

at::Tensor minimize(const Objective& objective, const Preconditioner& precondition, at::Tensor point) {
    auto here = objective(point);
    std::deque<PastStep> history;
    for (int iteration = 0; iteration < mostIterations; ++iteration) {
        const auto move = newtonStep(here.gradient, history, precondition).neg_();
        double promised = -innerProduct(move, here.gradient);
        if (!(promised > tolerance * here.value)) break;

        auto there = objective(point.add(move));
        for (int halvings = 0; !(there.value <= here.value - sufficientDecrease * promised); ++halvings) {
            if (halvings == mostHalvings) return point;  // rounding hides any further decrease
            promised /= 2;
            there = objective(point.add(move.div_(2)));
        }
        PastStep step{.move = move, .gradientChange = there.gradient.sub(here.gradient)};
        step.curvature = innerProduct(step.move, step.gradientChange);
        if (step.curvature > 0) history.push_back(std::move(step));
        if (history.size() > historyLength) history.pop_front();
        point = point.add(move);
        here = std::move(there);
    }
    return point;
}

}

#pragma once

#include "core/backend/learner.h"

#include <random>

namespace trainyard::tests {

inline Batch randomBatch(const LearnerSpec& spec, const std::vector<int>& lengths, unsigned seed) {
    std::mt19937 random(seed);
    const auto below = [&](std::int64_t limit) { return static_cast<std::int64_t>(random() % limit); };
    Batch batch;
    for (const int length : lengths) {
        for (int i = 0; i < length; ++i) {
            batch.tokens.push_back(below(spec.encoder.vocabulary));
            batch.types.push_back(below(std::max<std::int64_t>(1, spec.encoder.tokenTypes)));
        }
        batch.offsets.push_back(std::ssize(batch.tokens));
        const auto label = below(spec.labels);
        const bool several = spec.training && spec.training->loss.multiLabel;
        for (std::int64_t i = 0; i < spec.labels; ++i)
            batch.targets.push_back(i == label || (several && below(3) == 0) ? 1 : 0);
    }
    return batch;
}

inline std::optional<TensorData> noStoredWeights(const ParameterInfo& /*parameter*/) { return std::nullopt; }

}

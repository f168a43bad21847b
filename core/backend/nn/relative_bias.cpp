#include "core/backend/nn/relative_bias.h"

#include <ATen/ops/tensor.h>

#include <stdexcept>

namespace trainyard::backend {

RelativeBias::RelativeBias(ParameterStore& store, const LearnerSpec& spec) {
    const auto& block = spec.encoder.block;
    if (block.relativeBuckets == 0) return;
    if (block.relativeBuckets < 4 || block.relativeDistance <= block.relativeBuckets / 4)
        throw std::invalid_argument("A relative bias needs at least 4 buckets, and a distance above a quarter of them");
    // Every layer reads the table, so a frozen layer would change if it learnt.
    const auto& training = spec.training;
    const bool trainable = training && !training->lora && !training->freezeEmbeddings && training->frozenLayers == 0;
    m_table = store.add("relative_bias.weight", {block.relativeBuckets, spec.encoder.heads}, Role::Matrix, trainable);
    std::vector<std::int64_t> buckets(2 * block.relativeDistance + 1);
    for (std::int64_t i = 0; i < std::ssize(buckets); ++i)
        buckets[i] = relativeBucket(i - block.relativeDistance, block);
    m_buckets = at::tensor(buckets).to(store.device());
}

void RelativeBias::record(const Pass& pass) const {
    if (m_table.value.defined()) pass.record("relative_bias", "Embedding", {std::ssize(pass.batch.tokens)}, {m_table});
}

DistanceBias RelativeBias::byDistance(const Pass& pass, bool withGradient) const {
    if (!m_table.value.defined()) return {};
    const auto values = pass.kernels.lookUp(m_table.value, m_buckets, m_table.value.size(1), {});
    return {values, withGradient && learns() ? values.new_zeros(values.sizes()) : at::Tensor()};
}

void RelativeBias::learn(const Pass& pass, const DistanceBias& bias) const {
    if (bias.gradient.defined()) pass.kernels.addRows(m_table.gradient, m_buckets, bias.gradient);
}

}

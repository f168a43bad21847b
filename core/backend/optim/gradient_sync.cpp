#include "core/backend/optim/gradient_sync.h"

#include "core/backend/kernels/transfers.h"

#include <utility>

namespace trainyard::backend {

GradientSynchronizer::GradientSynchronizer(ParameterStore& store, const Ranks& ranks)
    : m_store(store), m_peers(ranks.peers()), m_allReduce(ranks.allReduce()), m_waiting(store.buckets().size()) {}

void GradientSynchronizer::start(const at::Tensor& tensor) {
    m_bytes += static_cast<std::int64_t>(tensor.nbytes());
    m_allReduce.start(tensor);
}

void GradientSynchronizer::release(std::size_t firstParameter) {
    const auto& buckets = m_store.buckets();
    while (m_waiting > 0 && buckets[m_waiting - 1].firstParameter >= firstParameter)
        start(buckets[--m_waiting].gradients());
}

void GradientSynchronizer::sumTable(Parameter& table) {
    const auto& gradient = table.weight.gradient;
    std::vector<float> touched(table.touchedRows.begin(), table.touchedRows.end());
    m_peers.sum(touched);
    std::vector<std::int64_t> rows;
    for (std::int64_t row = 0; row < std::ssize(touched); ++row) {
        if (touched[row] == 0) continue;
        rows.push_back(row);
        table.touch(row);
    }
    const auto index = uploaded(rows, gradient.device());
    const auto packed = gradient.index_select(0, index);
    start(packed);
    m_allReduce.finish();
    gradient.index_copy_(0, index, packed);
}

std::int64_t GradientSynchronizer::finish(GradientSync gradientSync) {
    release(0);
    auto& table = m_store.at("embeddings.token.weight");
    const bool sparse = !table.touchedRows.empty();
    if (table.weight.trainable() && !sparse) start(table.weight.gradient);
    m_allReduce.finish();
    if (sparse) sumTable(table);

    if (gradientSync == GradientSync::OnAllRanks) std::ranges::fill(table.touchedRows, 0);
    if (gradientSync == GradientSync::OnFirstRank && m_peers.rank() > 0)
        for (const auto& parameter : m_store.all())
            if (parameter.weight.trainable()) parameter.weight.gradient.zero_();
    m_waiting = m_store.buckets().size();
    return std::exchange(m_bytes, 0);
}

}

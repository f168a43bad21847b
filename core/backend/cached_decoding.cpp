#include "core/backend/cached_decoding.h"

#include <ATen/ops/cat.h>
#include <c10/core/InferenceMode.h>

#include <cmath>
#include <numeric>

namespace trainyard::backend {
namespace {

std::vector<std::vector<Candidate>> likeliest(const at::Tensor& logits, std::span<const Continuation> hypotheses,
                                              std::int64_t count) {
    const auto scores = logits.log_softmax(1);
    std::vector<std::int64_t> banned;
    for (std::int64_t row = 0; row < std::ssize(hypotheses); ++row)
        for (const auto token : hypotheses[row].banned) banned.push_back(row * scores.size(1) + token);
    if (!banned.empty()) scores.view(-1).index_fill_(0, uploaded(banned, scores.device()), -INFINITY);

    const auto [best, which] = scores.topk(std::min(count, scores.size(1)), 1);
    const auto values = best.cpu().contiguous();
    const auto tokens = which.cpu().contiguous();
    std::vector<std::vector<Candidate>> candidates(hypotheses.size());
    for (std::int64_t i = 0; i < values.numel(); ++i)
        if (const float value = values.const_data_ptr<float>()[i]; std::isfinite(value))
            candidates[i / values.size(1)].push_back({tokens.const_data_ptr<std::int64_t>()[i], value});
    return candidates;
}

}

CachedDecoding::CachedDecoding(Infiller& model, const LearnerSpec& spec, Pass overSources)
    : m_model(model), m_spec(*spec.infilling), m_kernels(overSources.kernels), m_device(overSources.device),
      m_bfloat16(overSources.bfloat16) {
    const auto& sources = overSources.batch;
    overSources.cache = &m_cache;
    model.encode(overSources);
    m_cache.filled = std::ssize(sources.tokens);
    for (std::int64_t row = 0; row < sources.rows(); ++row) {
        auto& path = m_paths.emplace_back(sources.lengthOf(row));
        std::iota(path.begin(), path.end(), sources.offsets[row]);
    }
}

// The new tokens go into the cache, and after them their queries, which the next step overwrites.
std::vector<std::vector<Candidate>> CachedDecoding::step(std::span<const Continuation> hypotheses, std::int64_t count) {
    const c10::InferenceMode guard;
    const auto fresh = std::ssize(hypotheses);
    const auto filled = m_cache.filled;
    std::vector<std::vector<std::int64_t>> paths;
    paths.reserve(hypotheses.size());
    for (std::int64_t i = 0; i < fresh; ++i) paths.emplace_back(m_paths.at(hypotheses[i].parent)).push_back(filled + i);
    m_paths = std::move(paths);

    Batch batch{
        .types = std::vector(2 * fresh, m_spec.targetType), .offsets = {0, 2 * fresh}, .outputOffsets = {0, fresh}};
    std::vector<std::int64_t> rows;
    std::vector<std::int64_t> starts{0};
    for (const bool isQuery : {false, true}) {
        for (std::int64_t i = 0; i < fresh; ++i) {
            batch.tokens.push_back(isQuery ? m_spec.maskToken : hypotheses[i].token);
            batch.positions.push_back(hypotheses[i].position + (isQuery ? 1 : 0));
            rows.insert(rows.end(), m_paths[i].begin(), m_paths[i].end());
            if (isQuery) {
                rows.push_back(filled + fresh + i);
                batch.outputRows.push_back(fresh + i);
            }
            starts.push_back(std::ssize(rows));
        }
    }
    for (auto& cache : m_cache.blocks)
        if (cache.size(0) < filled + 2 * fresh)
            cache = at::cat({cache, cache.new_empty({filled / 2 + 16 * fresh, cache.size(1)})});
    m_cache.seen = RowLists{rows, starts};
    Pass pass{.kernels = m_kernels, .batch = batch, .device = m_device, .bfloat16 = m_bfloat16, .cache = &m_cache};
    const auto logits = m_model.forward(pass);
    m_cache.seen.reset();
    m_cache.filled += fresh;
    return likeliest(logits, hypotheses, count);
}

}

#pragma once

#include "core/backend/nn/infiller.h"
#include "core/tensor/decoding.h"

namespace trainyard::backend {

// Keeps every block's keys and values. Hypotheses share the rows that they have in common, so none is ever copied.
class CachedDecoding final : public Decoding {
public:
    CachedDecoding(Infiller& model, const LearnerSpec& spec, Pass overSources);

    std::vector<std::vector<Candidate>> step(std::span<const Continuation> hypotheses, std::int64_t count) override;

private:
    // Adds a list of the cache rows that a token at `position` attends to.
    void addVisible(std::vector<std::int64_t>& rows, const std::vector<std::int64_t>& path,
                    std::int64_t position) const;

    Infiller& m_model;
    InfillSpec m_spec;
    std::int64_t m_slidingWindow;
    const Kernels& m_kernels;
    bool m_bfloat16;
    KeyValueCache m_cache;
    std::vector<std::int64_t> m_positions;           // of each filled row of the cache
    std::vector<std::vector<std::int64_t>> m_paths;  // each hypothesis's rows
};

}

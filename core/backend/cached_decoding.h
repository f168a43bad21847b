#pragma once

#include "core/backend/nn/infiller.h"
#include "core/tensor/decoding.h"

namespace trainyard::backend {

// Keeps every layer's keys and values. Hypotheses share the rows that they have in common, so none is ever copied.
class CachedDecoding final : public Decoding {
public:
    CachedDecoding(Infiller& model, const InfillSpec& spec, const Pass& pass, const Batch& sources);

    std::vector<std::vector<Candidate>> step(std::span<const Continuation> hypotheses, std::int64_t count) override;

private:
    Infiller& m_model;
    InfillSpec m_spec;
    Pass m_pass;
    std::vector<at::Tensor> m_caches;  // for each layer, a row of key and value for each token
    std::int64_t m_filled;
    std::vector<std::vector<std::int64_t>> m_paths;  // each hypothesis's rows
};

}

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
    Infiller& m_model;
    InfillSpec m_spec;
    const Kernels& m_kernels;
    at::Device m_device;
    bool m_bfloat16;
    KeyValueCache m_cache;
    std::vector<std::vector<std::int64_t>> m_paths;  // each hypothesis's rows
};

}

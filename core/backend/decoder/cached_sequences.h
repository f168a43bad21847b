#pragma once

#include "core/backend/decoder/language_model.h"

#include <map>

namespace trainyard::backend {

class CachedSequences final : public SequenceCache {
public:
    // Takes the kernels, the precision and the adapters' switch from `settings`.
    CachedSequences(LanguageModel& model, EncoderSpec spec, const Pass& settings);

    std::vector<float> extend(std::span<const Extension> extensions) override;
    void truncate(std::int64_t sequence, std::int64_t length) override;
    void copy(std::int64_t from, std::int64_t to) override;

private:
    struct Sequence {
        at::Tensor stored;  // see History
        std::int64_t length = 0;
    };
    // Tokens of one extension that go through the model together.
    struct Stretch {
        Sequence* sequence = nullptr;
        std::span<const std::int64_t> tokens;
        std::int64_t extension = 0;
    };

    // A copy with room for at least `tokens`.
    Sequence withRoom(const Sequence& sequence, std::int64_t tokens) const;
    // Writes the vector of each stretch's last token to its extension's row of `vectors`.
    void compute(const std::vector<Stretch>& stretches, bool decodingStep, const at::Tensor& vectors);

    LanguageModel& m_model;
    EncoderSpec m_spec;
    Batch m_noTokens;
    Pass m_settings;
    at::TensorOptions m_options;
    std::map<std::int64_t, Sequence> m_sequences;
};

}

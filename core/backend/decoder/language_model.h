#pragma once

#include "core/backend/decoder/decoder.h"
#include "core/backend/decoder/token_group.h"
#include "core/backend/nn/losses.h"
#include "core/backend/nn/model.h"

namespace trainyard::backend {

// A decoder with its output layer, which learns each next token or a preference between two answers.
class LanguageModel final : public Model {
public:
    LanguageModel(ParameterStore& store, const LearnerSpec& spec);

    at::Tensor forward(Pass& pass) override;
    LearntBatch learn(Pass& pass, const LossSpec& loss, double share) override;
    at::Tensor answerLosses(Pass& pass) override;

    Decoder& decoder() { return m_decoder; }
    at::Tensor logitsOf(const Pass& pass, const at::Tensor& vectors) const;
    std::int64_t groupSize() const { return m_groupSize; }

private:
    std::vector<TokenGroup> groupsOf(const Pass& pass) const;
    TokenPlaces placesOf(const Pass& pass, const TokenGroup& group) const;
    Loss crossEntropy(Pass& pass, const TokenPlaces& places, const TokenLoss& settings);
    // Each adds a group's gradient, and returns the sum of its losses.
    LearntBatch learnTokens(Pass& pass, const TokenGroup& group, const TokenLoss& settings);
    LearntBatch learnPreferences(Pass& pass, const TokenGroup& group, double beta, double gradientScale);

    Decoder m_decoder;
    Weight m_output;
    std::int64_t m_groupSize;
    bool m_hasDropout;
};

}

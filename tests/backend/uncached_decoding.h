#pragma once

#include "core/backend/learner.h"

#include <algorithm>
#include <cmath>

namespace trainyard::tests {

// Runs the whole of each hypothesis through the model again for every token.
class UncachedDecoding final : public Decoding {
public:
    UncachedDecoding(Learner& learner, const InfillSpec& spec, const Batch& sources)
        : m_learner(learner), m_spec(spec) {
        for (std::int64_t row = 0; row < sources.rows(); ++row) {
            m_rows.push_back(partOf(sources, row, row + 1));
            m_rows.back().infills = {{sources.lengthOf(row), 1}};
        }
    }

    std::vector<std::vector<Candidate>> step(std::span<const Continuation> hypotheses, std::int64_t count) override {
        std::vector<Batch> rows;
        Batch all;
        for (const auto& each : hypotheses) {
            auto& row = rows.emplace_back(m_rows.at(each.parent));
            add(row, each.token, m_spec.targetType, each.position);
            for (std::size_t i = 0; i < row.tokens.size(); ++i) add(all, row.tokens[i], row.types[i], row.positions[i]);
            add(all, m_spec.maskToken, m_spec.targetType, each.position + 1);
            all.offsets.push_back(std::ssize(all.tokens));
            all.infills.push_back(row.infills.front());
        }
        m_rows = std::move(rows);
        const auto logits = m_learner.predict(all);
        const auto vocabulary = logits.size() / hypotheses.size();
        std::vector<std::vector<Candidate>> candidates;
        candidates.reserve(hypotheses.size());
        for (std::size_t i = 0; i < hypotheses.size(); ++i)
            candidates.push_back(
                likeliest(std::span(logits).subspan(i * vocabulary, vocabulary), hypotheses[i].banned, count));
        return candidates;
    }

private:
    static void add(Batch& batch, std::int64_t token, std::int64_t type, std::int64_t position) {
        batch.tokens.push_back(token);
        batch.types.push_back(type);
        batch.positions.push_back(position);
    }

    static std::vector<Candidate> likeliest(std::span<const float> logits, const std::vector<std::int64_t>& banned,
                                            std::int64_t count) {
        const float largest = std::ranges::max(logits);
        double sum = 0;
        for (const float logit : logits) sum += std::exp(logit - largest);
        const double normalizer = largest + std::log(sum);
        std::vector<Candidate> all;
        for (std::int64_t token = 0; token < std::ssize(logits); ++token)
            if (std::ranges::count(banned, token) == 0) all.push_back({token, logits[token] - normalizer});
        const auto end = all.begin() + std::min(count, std::ssize(all));
        std::ranges::partial_sort(all, end, std::greater(), &Candidate::logProbability);
        return {all.begin(), end};
    }

    Learner& m_learner;
    InfillSpec m_spec;
    std::vector<Batch> m_rows;
};

}

#pragma once

#include "core/config/config.h"
#include "core/data/batches.h"
#include "core/models/model_source.h"
#include "core/tasks/generation/beam_search.h"
#include "core/text/learnt_spacing.h"

namespace trainyard {

// How sources and targets are laid out for the model, as docs/generation.md draws it.
class Infilling {
public:
    // Fills in the lengths and the target's token type in `config`. data.text must already be set. Throws InputError.
    Infilling(Config& config, const ModelSource& model);

    std::int64_t sourceCount() const { return m_sourceCount; }
    // The tokens that each source keeps if all are long.
    std::int64_t evenSourceLength() const { return std::min(m_longestSource, m_sourceRoom / m_sourceCount); }
    const SearchSpec& search() const { return m_search; }
    const Tokenizer& tokenizer() const { return m_tokenizer; }
    InfillSpec infillSpec() const {
        return {m_tokenizer.mask, m_settings.targetType, m_settings.weightSharing, m_outputBias};
    }
    // Adds the language-model head to `spec`, and any token type embeddings that it lacks.
    void adapt(LearnerSpec& spec) const;

    // Learns how these rows' targets are spaced, in place of what the model's files say.
    void learnSpacing(const Examples& rows);
    const LearntSpacing& spacing() const { return m_spacing; }
    std::string textOf(const TokenIds& tokens) const { return m_spacing.corrected(m_tokenizer.decode(tokens)); }

    // Encodes each row's sources and its first target.
    EncodedRows encode(const Examples& rows, const Watcher& watcher = {}) const;
    // The tokens that the model should predict for a row: the target, and the end token unless it was cut off.
    static std::span<const std::int32_t> answersOf(const EncodedRows& rows, std::int64_t row);

    // A row's noise depends only on the key and the row's number. Without a key there is none.
    Batch batch(const EncodedRows& rows, std::span<const std::int64_t> which,
                std::optional<std::uint64_t> noiseKey = {}) const;
    Batch sourceBatch(const EncodedRows& rows, std::span<const std::int64_t> which) const;
    std::int64_t firstTargetPosition(std::int64_t sourceLength) const {
        return m_settings.continuousPosition ? sourceLength : 0;
    }

private:
    Encoding encodeRow(const Example& row) const;
    void appendSource(Batch& batch, std::span<const std::int32_t> tokens) const;

    GenerationConfig m_settings;
    Tokenizer m_tokenizer;
    std::int64_t m_sourceCount;
    std::int64_t m_longestSource = 0;  // the most tokens of one source
    std::int64_t m_sourceRoom = 0;     // the most tokens of all sources together
    std::int64_t m_longestTarget;
    SearchSpec m_search;
    LearntSpacing m_spacing;
    bool m_outputBias;
};

// The logarithm of each token's share of the answers, for the bias of a head that is new.
std::vector<float> tokenPriors(const EncodedRows& rows, std::int64_t vocabulary);

}

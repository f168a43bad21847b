#pragma once

#include "core/tasks/chat/answer_filter.h"
#include "core/tasks/chat/completion.h"
#include "core/text/generated_text.h"

#include <list>

// The single steps of decoding, for those who drive it: over a file's prompts, a dialogue, or a server's requests.
namespace trainyard {

// More sequences share each pass over the weights, but their keys and values take memory.
inline constexpr std::int64_t mostSequences = 32;
inline constexpr std::int64_t mostCachedTokens = 6144;
// Prompts are read in steps of about this many tokens, so that a stop is noticed soon.
inline constexpr std::int64_t promptTokensAtOnce = 512;

// One completion while it is being written. The tokenizer has to outlive it.
class GrowingCompletion {
public:
    GrowingCompletion(const Tokenizer& tokenizer, const TokenIds& prompt, CompletionSpec spec,
                      TextCallback onText = {});

    bool hasEnded() const { return m_hasEnded; }
    const Completion& completion() const { return m_completion; }
    std::span<const std::int32_t> lastToken() const { return std::span(m_completion.tokens).last(1); }
    // Throws OutputsNotFinite.
    void addToken(std::span<const float> logits);

private:
    bool show(const std::string& text);
    void end(StopReason reason);

    CompletionSpec m_spec;
    TextCallback m_onText;
    GeneratedTextStream m_stream;
    AnswerFilter m_filter;
    std::uint64_t m_key;
    Completion m_completion;
    bool m_hasEnded = false;
};

struct DecodingSequence {
    std::int64_t number = 0;               // in the cache
    std::span<const std::int32_t> unread;  // of its prompt
    GrowingCompletion growing;
    std::int64_t reservedTokens = 0;
};

using DecodingSequences = std::list<DecodingSequence>;

std::span<const std::int32_t> nextPartOf(std::span<const std::int32_t> unread);
Extension extensionOf(std::int64_t sequence, std::span<const std::int32_t> tokens);

// The most tokens that a prompt's sequence may grow to.
std::int64_t tokensToReserve(const TokenIds& prompt, const CompletionSpec& spec);
// Whether a sequence that may grow to so many tokens can join these now. The first always can.
bool hasRoomBeside(const DecodingSequences& active, std::int64_t reservedTokens,
                   std::int64_t mostTokens = mostCachedTokens);
// One pass reads the next part of the new prompts, and adds a token to all other sequences. None may have ended.
void decodeStep(SequenceCache& cache, DecodingSequences& active);

}

#include "core/tasks/chat/growing_completion.h"

#include "core/base/random.h"
#include "core/tasks/finite.h"

#include <algorithm>
#include <numeric>

namespace trainyard {

GrowingCompletion::GrowingCompletion(const Tokenizer& tokenizer, const TokenIds& prompt, CompletionSpec spec,
                                     TextCallback onText)
    : m_spec(std::move(spec)), m_onText(std::move(onText)), m_stream(tokenizer),
      m_filter(m_spec.answerPrefix, m_spec.answerSuffix, m_spec.stopTexts),
      m_key(std::accumulate(prompt.begin(), prompt.end(), randomKey(m_spec.seed, RandomStream::Noise, 0), mixKey)),
      m_completion{.promptTokens = std::ssize(prompt)} {
    if (prompt.empty()) throw std::invalid_argument("A prompt has no tokens");
    if (m_spec.continuesText) m_stream.startMidText();
    if (std::ssize(prompt) >= m_spec.positions) end(StopReason::PositionLimit);
}

void GrowingCompletion::addToken(std::span<const float> logits) {
    if (!allFinite(logits)) throw OutputsNotFinite();
    auto& tokens = m_completion.tokens;
    const double draw = static_cast<double>(mixKey(m_key, tokens.size()) >> 11U) * 0x1p-53;
    tokens.push_back(sampleToken(logits, m_spec.sampling, draw));
    if (std::ranges::count(m_spec.stopTokens, tokens.back()) > 0) return end(StopReason::StopToken);
    const bool goesOn = show(m_filter.add(m_stream.add(tokens.back())));
    if (m_filter.metStopText())
        end(StopReason::StopText);
    else if (!goesOn)
        end(StopReason::Cancelled);
    else if (std::ssize(tokens) == m_spec.maxNewTokens)
        end(StopReason::MaxNewTokens);
    else if (m_completion.promptTokens + std::ssize(tokens) >= m_spec.positions)
        end(StopReason::PositionLimit);
}

bool GrowingCompletion::show(const std::string& text) {
    m_completion.text += text;
    return text.empty() || !m_onText || m_onText(text);
}

void GrowingCompletion::end(StopReason reason) {
    if (reason != StopReason::Cancelled) {
        const auto last = m_filter.add(m_stream.finish());
        show(last + m_filter.finish());
    }
    m_completion.stopReason = m_filter.metStopText() ? StopReason::StopText : reason;
    m_hasEnded = true;
}

std::span<const std::int32_t> nextPartOf(std::span<const std::int32_t> unread) {
    return unread.first(std::min(std::ssize(unread), promptTokensAtOnce));
}

Extension extensionOf(std::int64_t sequence, std::span<const std::int32_t> tokens) {
    return {sequence, {tokens.begin(), tokens.end()}};
}

std::int64_t tokensToReserve(const TokenIds& prompt, const CompletionSpec& spec) {
    if (spec.maxNewTokens <= 0 || spec.maxNewTokens >= spec.positions) return spec.positions;
    return std::min(std::ssize(prompt) + spec.maxNewTokens, spec.positions);
}

bool hasRoomBeside(const DecodingSequences& active, std::int64_t reservedTokens, std::int64_t mostTokens) {
    std::int64_t unread = 0;
    for (const auto& sequence : active) {
        unread += std::ssize(sequence.unread);
        reservedTokens += sequence.reservedTokens;
    }
    return active.empty() ||
           (unread < promptTokensAtOnce && std::ssize(active) < mostSequences && reservedTokens <= mostTokens);
}

void decodeStep(SequenceCache& cache, DecodingSequences& active) {
    std::vector<Extension> extensions;
    extensions.reserve(active.size());
    for (auto& [number, unread, growing, reservedTokens] : active) {
        const auto part = nextPartOf(unread);
        extensions.push_back(extensionOf(number, part.empty() ? growing.lastToken() : part));
        unread = unread.subspan(part.size());
    }
    const auto all = cache.extend(extensions);
    const auto vocabulary = all.size() / active.size();
    std::size_t row = 0;
    for (auto& sequence : active) {
        const auto logits = std::span(all).subspan(vocabulary * row++, vocabulary);
        if (sequence.unread.empty()) sequence.growing.addToken(logits);
    }
}

}

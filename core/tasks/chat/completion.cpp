#include "core/tasks/chat/completion.h"

#include "core/tasks/chat/growing_completion.h"

#include <algorithm>

namespace trainyard {
namespace {

// Request n is the cache's sequence n, and their shared start is the sequence after the last.
class BatchDecoder {
public:
    BatchDecoder(SequenceCache& cache, const Tokenizer& tokenizer, std::span<const CompletionRequest> requests,
                 const CompletionSpec& spec)
        : m_cache(cache), m_tokenizer(tokenizer), m_requests(requests), m_spec(spec),
          m_shared(std::min(sharedStartLength(requests), spec.positions)), m_completions(requests.size()) {}

    std::vector<Completion> run(const Watcher& watcher, const std::string& activity) {
        const auto count = std::ssize(m_requests);
        for (std::int64_t read = 0; read < m_shared; read += promptTokensAtOnce) {
            watcher.report({activity, 0, count});
            const auto rest = std::span(m_requests[0].prompt).first(m_shared).subspan(read);
            m_cache.extend(std::vector{extensionOf(count, nextPartOf(rest))});
        }
        while (m_started < count || !m_active.empty()) {
            watcher.report({activity, m_started - std::ssize(m_active), count});
            startMore();
            if (!m_active.empty()) step();
        }
        if (m_shared > 0) m_cache.truncate(count, 0);
        return std::move(m_completions);
    }

private:
    void startMore() {
        for (; m_started < std::ssize(m_requests); ++m_started) {
            const auto& [prompt, maxNewTokens] = m_requests[m_started];
            auto spec = m_spec;
            if (maxNewTokens > 0) spec.maxNewTokens = maxNewTokens;
            const auto reserved = tokensToReserve(prompt, spec);
            if (!hasRoomBeside(m_active, reserved)) return;
            GrowingCompletion growing(m_tokenizer, prompt, std::move(spec));
            if (growing.hasEnded()) {
                m_completions[m_started] = growing.completion();
                continue;
            }
            if (m_shared > 0) m_cache.copy(std::ssize(m_requests), m_started);
            m_active.push_back({m_started, std::span(prompt).subspan(m_shared), std::move(growing), reserved});
        }
    }

    void step() {
        decodeStep(m_cache, m_active);
        for (const auto& sequence : m_active) {
            if (!sequence.growing.hasEnded()) continue;
            m_completions[sequence.number] = sequence.growing.completion();
            m_cache.truncate(sequence.number, 0);
        }
        m_active.remove_if([](const DecodingSequence& each) { return each.growing.hasEnded(); });
    }

    SequenceCache& m_cache;
    const Tokenizer& m_tokenizer;
    std::span<const CompletionRequest> m_requests;
    const CompletionSpec& m_spec;
    std::int64_t m_shared;
    std::vector<Completion> m_completions;
    DecodingSequences m_active;
    std::int64_t m_started = 0;
};

}

std::string stopReasonName(StopReason reason) {
    switch (reason) {
    case StopReason::StopToken: return "stop_token";
    case StopReason::StopText: return "stop_text";
    case StopReason::MaxNewTokens: return "max_new_tokens";
    case StopReason::PositionLimit: return "position_limit";
    case StopReason::Cancelled: break;
    }
    return "cancelled";
}

std::int64_t commonStartLength(std::span<const std::int32_t> first, std::span<const std::int32_t> second) {
    return std::ranges::mismatch(first, second).in1 - first.begin();
}

std::int64_t sequencesAtOnce(std::int64_t tokens) {
    return std::clamp<std::int64_t>(mostCachedTokens / std::max<std::int64_t>(1, tokens), 1, mostSequences);
}

std::int64_t sharedStartLength(std::span<const CompletionRequest> requests) {
    if (requests.size() < 2) return 0;
    const auto& first = requests.front().prompt;
    auto length = std::ssize(first);
    for (const auto& request : requests)
        length = std::min({length, commonStartLength(first, request.prompt), std::ssize(request.prompt) - 1});
    return std::max<std::int64_t>(0, length);
}

std::vector<Completion> completeAll(SequenceCache& cache, const Tokenizer& tokenizer,
                                    std::span<const CompletionRequest> requests, const CompletionSpec& spec,
                                    const Watcher& watcher, const std::string& activity) {
    return BatchDecoder(cache, tokenizer, requests, spec).run(watcher, activity);
}

Completion CompletionSession::complete(const TokenIds& prompt, const CompletionSpec& spec, const TextCallback& onText,
                                       const Watcher& watcher) {
    GrowingCompletion growing(*m_tokenizer, prompt, spec, onText);
    if (growing.hasEnded()) return growing.completion();
    // The last token is always computed, because the cache does not keep its logits.
    m_cached.resize(std::min(commonStartLength(m_cached, prompt), std::ssize(prompt) - 1));
    m_cache->truncate(0, std::ssize(m_cached));
    while (!growing.hasEnded()) {
        if (watcher.stop.stop_requested()) throw Stopped();
        const auto unread = std::ssize(prompt) - std::ssize(m_cached);
        const auto logits = extend(unread > 0 ? nextPartOf(std::span(prompt).last(unread)) : growing.lastToken());
        if (unread <= promptTokensAtOnce) growing.addToken(logits);
    }
    return growing.completion();
}

std::vector<float> CompletionSession::extend(std::span<const std::int32_t> tokens) {
    auto logits = m_cache->extend(std::vector{extensionOf(0, tokens)});
    m_cached.insert(m_cached.end(), tokens.begin(), tokens.end());
    return logits;
}

}

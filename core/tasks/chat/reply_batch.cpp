#include "core/tasks/chat/reply_batch.h"

#include "core/base/platform.h"
#include "core/tasks/chat/growing_completion.h"
#include "core/tensor/decoder_memory.h"

namespace trainyard {
namespace {

// A request may ask for a long reply, but most end early and never use what they reserve. So a server reserves more
// than a file's prompts get, as far as a quarter of the free memory holds it.
std::int64_t tokensForReplies(const EncoderSpec& spec) {
    const double bytes = static_cast<double>(availableMemoryBytes()) / 4;
    return std::max(mostCachedTokens, static_cast<std::int64_t>(bytes / cacheBytesPerToken(spec)));
}

// It keeps the keys and values of the latest reply that ended, so that a conversation's next turn costs only its own
// tokens, and a system prompt is not read again.
class ChatReplyBatch final : public ReplyBatch {
public:
    ChatReplyBatch(const ChatPredictor& predictor, Learner& learner)
        : m_predictor(predictor), m_spec(predictor.dialogueSpec()),
          m_mostTokens(tokensForReplies(predictor.decoderSpec())), m_cache(learner.startSequences(true)) {}

    TokenIds encode(const Conversation& conversation) const override {
        const auto prompt = m_predictor.promptOfConversation(conversation);
        const auto& format = m_predictor.format();
        return m_predictor.continuesText() ? format.encodeTextPrompt(prompt.text)
                                           : format.encodePrompt(prompt.messages);
    }

    std::int64_t positions() const override { return m_spec.positions; }
    bool isEmpty() const override { return m_active.empty(); }
    bool hasRoomFor(const ReplyRequest& request) const override {
        return hasRoomBeside(m_active, tokensToReserve(request.prompt, specFor(request)), m_mostTokens);
    }

    void start(const ReplyRequest& request, ReplyListener listener) override {
        const auto number = m_nextNumber++;
        const auto spec = specFor(request);
        const auto passOn = [onText = listener.onText](std::string_view text) {
            onText(text);
            return true;
        };
        const auto& prompt = (m_replies[number] = {request.prompt, std::move(listener)}).prompt;
        // The last token is always computed, because the cache does not keep its logits.
        const auto known = std::min(commonStartLength(m_keptTokens, prompt), std::ssize(prompt) - 1);
        if (known > 0) {
            m_cache->copy(m_keptNumber, number);
            m_cache->truncate(number, known);
        }
        m_active.push_back({number, std::span(prompt).subspan(known),
                            GrowingCompletion(m_predictor.format().tokenizer(), prompt, spec, passOn),
                            tokensToReserve(prompt, spec)});
    }

    void step() override {
        m_active.remove_if([this](const DecodingSequence& each) { return dropIfCancelled(each.number); });
        if (m_active.empty()) return;
        decodeStep(*m_cache, m_active);
        m_active.remove_if([this](const DecodingSequence& each) { return reportIfEnded(each); });
    }

private:
    struct Reply {
        TokenIds prompt;
        ReplyListener listener;
    };

    CompletionSpec specFor(const ReplyRequest& request) const {
        auto spec = m_spec;
        spec.sampling = {.temperature = request.temperature.value_or(spec.sampling.temperature),
                         .topP = request.topP.value_or(spec.sampling.topP)};
        spec.seed = request.seed;
        spec.maxNewTokens = request.maxNewTokens.value_or(spec.maxNewTokens);
        std::ranges::copy(request.stopTexts, std::back_inserter(spec.stopTexts));
        return spec;
    }

    bool dropIfCancelled(std::int64_t number) {
        if (!m_replies.at(number).listener.isCancelled()) return false;
        m_cache->truncate(number, 0);
        m_replies.erase(number);
        return true;
    }

    bool reportIfEnded(const DecodingSequence& sequence) {
        if (!sequence.growing.hasEnded()) return false;
        const auto& completion = sequence.growing.completion();
        auto reply = std::move(m_replies.extract(sequence.number).mapped());
        m_cache->truncate(std::exchange(m_keptNumber, sequence.number), 0);
        m_keptTokens = std::move(reply.prompt);
        m_keptTokens.insert(m_keptTokens.end(), completion.tokens.begin(), completion.tokens.end() - 1);
        reply.listener.onEnd({.isFinished = completion.isFinished(), .newTokens = std::ssize(completion.tokens)});
        return true;
    }

    const ChatPredictor& m_predictor;
    CompletionSpec m_spec;
    std::int64_t m_mostTokens;
    std::unique_ptr<SequenceCache> m_cache;
    std::map<std::int64_t, Reply> m_replies;  // by their sequence's number
    DecodingSequences m_active;
    std::int64_t m_nextNumber = 1;
    std::int64_t m_keptNumber = 0;
    TokenIds m_keptTokens;
};

}

std::shared_ptr<ReplyBatch> makeReplyBatch(const ChatPredictor& predictor, Learner& learner) {
    return std::make_shared<ChatReplyBatch>(predictor, learner);
}

}

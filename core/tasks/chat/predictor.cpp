#include "core/tasks/chat/predictor.h"

#include "core/comm/group.h"
#include "core/tasks/chat/evaluation.h"
#include "core/tasks/chat/export.h"
#include "core/tasks/chat/reading.h"
#include "core/tasks/chat/reply_batch.h"
#include "core/tasks/chat/row_errors.h"
#include "core/tasks/chat/settling.h"

#include <format>

namespace trainyard {
namespace {

const Config& configForUse(const PredictorSetup& setup) {
    settleLengthsForUse(setup.config, setup.model);
    return setup.config;
}

class ChatDialogue final : public Dialogue {
public:
    ChatDialogue(const ChatPredictor& predictor, Learner& learner, const std::optional<std::string>& system)
        : m_session(predictor, learner), m_spec(predictor.dialogueSpec()) {
        if (system) m_turns.push_back({"system", *system});
    }

    Strings reply(const std::string& message, const TextSink& take, const Watcher& watcher) override {
        auto turns = m_turns;
        turns.push_back({"user", message});
        const auto passOn = [&](std::string_view text) {
            if (take) take(text);
            return true;
        };
        auto answer = m_session.reply(turns, m_spec, passOn, watcher);
        turns.push_back({"assistant", std::move(answer.text)});
        m_turns = std::move(turns);
        Strings warnings;
        if (answer.promptIsCut)
            warnings.emplace_back("The conversation has outgrown the model, which no longer sees its start");
        if (answer.stopReason == StopReason::MaxNewTokens)
            warnings.push_back(
                std::format("The answer is cut at generation.max_new_tokens, which is {}", m_spec.maxNewTokens));
        else if (answer.stopReason == StopReason::PositionLimit)
            warnings.emplace_back("The answer is cut, because the model takes no more tokens");
        return warnings;
    }

private:
    ChatSession m_session;
    CompletionSpec m_spec;
    Conversation m_turns;
};

}

ChatSession::ChatSession(const ChatPredictor& predictor, Learner& learner, bool withAdapters)
    : m_predictor(&predictor), m_session(learner.startSequences(withAdapters), predictor.format().tokenizer()) {}

Completion ChatSession::reply(const Conversation& conversation, const CompletionSpec& spec, const TextCallback& onText,
                              const Watcher& watcher) {
    const auto prompt =
        m_predictor->prompting().encode(m_predictor->promptOfConversation(conversation), spec.maxNewTokens);
    auto completion = m_session.complete(prompt.ids, spec, onText, watcher);
    completion.promptIsCut = prompt.isCut;
    return completion;
}

ChatPredictor::ChatPredictor(const PredictorSetup& setup)
    : m_config(configForUse(setup)), m_decoderSpec(setup.model.spec),
      m_prompting(m_config, setup.model, ChatFormat(setup.model.tokenizer, setup.model.tokenizerFiles)),
      m_dialogueAnswerLength(dialogueAnswerLength(m_config, setup.model)) {}

CompletionSpec ChatPredictor::dialogueSpec() const {
    auto spec = m_prompting.completionSpec();
    spec.maxNewTokens = m_dialogueAnswerLength;
    return spec;
}

Prompt ChatPredictor::promptOfConversation(const Conversation& conversation) const {
    Prompt prompt;
    if (continuesText()) {
        for (const auto& message : conversation)
            if (message.role != "system") prompt.text += message.content;
        return prompt;
    }
    prompt.messages = withSystemPrompt(conversation, systemPrompt());
    std::erase(prompt.messages, ChatMessage{.role = "system"});
    return prompt;
}

Examples ChatPredictor::readAnswered(const std::filesystem::path& file, const DataConfig& settings,
                                     Strings& warnings) const {
    return loadAnsweredChats(file, settings, warnings);
}

void ChatPredictor::readTexts(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings,
                              const RowSink& take) const {
    loadChatPrompts(file, settings, warnings, take);
}

Prompt ChatPredictor::promptOfRow(const Example& row) const {
    if (trainyard::continuesText(row, m_config.data)) return {.text = row.text, .line = row.line};
    return {.messages = promptOf(row, m_config.data), .line = row.line};
}

std::shared_ptr<const Predictions> ChatPredictor::predict(Learner& learner, const Examples& rows,
                                                          const Watcher& watcher) const {
    std::vector<Prompt> prompts;
    prompts.reserve(rows.size());
    for (const auto& row : rows) {
        if (row.pair)
            throw InputError({.cause = "This model takes one text", .remedy = "Put all of it in one message"});
        prompts.push_back(promptOfRow(row));
    }
    return std::make_shared<ChatReplies>(
        inRowsOf({}, [&] { return m_prompting.replyToAll(learner, prompts, alone(), watcher, "Writing"); }));
}

std::shared_ptr<const ScoreReport> ChatPredictor::evaluate(Learner& learner, std::shared_ptr<const Examples> rows,
                                                           const Watcher& watcher) const {
    return inRowsOf({}, [&] {
        const HeldOutChats chats(*rows, format(), m_config.data.maxLength, watcher);
        if (chats.fitted.rows.empty()) throw InputError({.cause = "No row has an answer to score"});
        const ChatEvaluator evaluator{learner, m_prompting, alone(), watcher, "Evaluating"};
        const auto losses = evaluator.rowLosses(chats);
        return std::make_shared<ChatReport>(chatReportOf(chats, losses, evaluator.ask(chats.questionsToAsk(0))));
    });
}

std::unique_ptr<Dialogue> ChatPredictor::startDialogue(Learner& learner,
                                                       const std::optional<std::string>& system) const {
    return std::make_unique<ChatDialogue>(*this, learner, system);
}

std::shared_ptr<const TaskExport> ChatPredictor::exportDetails() const { return makeChatExport(*this); }

std::shared_ptr<ReplyBatch> ChatPredictor::startReplies(Learner& learner) const {
    return makeReplyBatch(*this, learner);
}

}

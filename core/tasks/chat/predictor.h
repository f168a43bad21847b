#pragma once

#include "core/models/causal_lm_head.h"
#include "core/tasks/chat/prompting.h"
#include "core/tasks/task_predictor.h"

namespace trainyard {

class ChatPredictor;

// Replies to a conversation that grows, and keeps its keys and values between the turns. Earlier turns may be changed.
class ChatSession {
public:
    // The predictor and the learner have to outlive it. Without its adapters, a model is the untuned one.
    ChatSession(const ChatPredictor& predictor, Learner& learner, bool withAdapters = true);

    // `spec` is the predictor's dialogueSpec(), perhaps changed. The conversation gets the run's system prompt unless
    // it has a system message; an empty one stands for none. A conversation that outgrows the model loses its oldest
    // turns. Throws InputError if the last message alone does, or Stopped. The session can be used after either.
    Completion reply(const Conversation& conversation, const CompletionSpec& spec, const TextCallback& onText = {},
                     const Watcher& watcher = {});

private:
    const ChatPredictor* m_predictor;
    CompletionSession m_session;
};

// The predictor of chat, and the base of preference's. `predict` gives ChatReplies, and `evaluate` a ChatReport.
class ChatPredictor : public TaskPredictor {
public:
    explicit ChatPredictor(const PredictorSetup& setup);

    const EncoderSpec& decoderSpec() const { return m_decoderSpec; }
    const Prompting& prompting() const { return m_prompting; }
    const ChatFormat& format() const { return m_prompting.format(); }
    // The settings of `predict`, with room for longer answers unless the user has set their limit.
    CompletionSpec dialogueSpec() const;
    const std::string& systemPrompt() const { return m_config.data.system; }
    // Whether it was trained on plain text. It then continues the text of all messages, with no template.
    bool continuesText() const { return m_config.data.plainText.value_or(false); }
    // With the run's system prompt, unless it has a system message. An empty one stands for none.
    Prompt promptOfConversation(const Conversation& conversation) const;

    const Head& head() const override { return m_head; }
    Examples readAnswered(const std::filesystem::path& file, const DataConfig& settings,
                          Strings& warnings) const override;
    void readTexts(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings,
                   const RowSink& take) const override;
    std::shared_ptr<const Predictions> predict(Learner& learner, const Examples& rows,
                                               const Watcher& watcher) const override;
    std::shared_ptr<const ScoreReport> evaluate(Learner& learner, std::shared_ptr<const Examples> rows,
                                                const Watcher& watcher) const override;
    std::unique_ptr<Dialogue> startDialogue(Learner& learner, const std::optional<std::string>& system) const override;
    std::shared_ptr<const TaskExport> exportDetails() const override;
    std::shared_ptr<ReplyBatch> startReplies(Learner& learner) const override;

protected:
    const Config& config() const { return m_config; }
    // What a row of predict asks.
    virtual Prompt promptOfRow(const Example& row) const;

private:
    const Config& m_config;
    const EncoderSpec& m_decoderSpec;
    Prompting m_prompting;
    std::int64_t m_dialogueAnswerLength;
    CausalLmHead m_head;
};

}

#pragma once

#include "core/metrics/text_overlap.h"
#include "core/tasks/chat/completion.h"
#include "core/tasks/task_predictor.h"
#include "core/text/chat_format.h"

namespace trainyard {

// What `predict` gives, for chat and preference.
class ChatReplies final : public Predictions {
public:
    explicit ChatReplies(std::vector<Completion> replies) : m_replies(std::move(replies)) {}

    const std::vector<Completion>& replies() const { return m_replies; }

    void addKeys(std::size_t row, Json& object) const override;
    Strings columns() const override { return {"output", "stopped_by", "prompt_cut"}; }
    Strings cells(std::size_t row) const override;
    std::string summary(std::size_t row) const override { return replaced(m_replies[row].text, "\n", " "); }

private:
    std::vector<Completion> m_replies;
};

// A model's reply to a held-out row, beside the row's own answer.
struct ScoredReply {
    Conversation prompt;  // the messages before the last answer; empty for the start of a plain text
    Writing writing;      // its source is the last of those messages
    bool finished = true;
};

// How well a model foresees one plain text.
struct TextLoss {
    std::int64_t line = 0;
    std::string start;
    double loss = 0;  // the sum over its tokens
    double tokens = 0;
};

// What `evaluate` gives for chat.
class ChatReport final : public ScoreReport {
public:
    ChatReport(Results metrics, std::vector<ScoredReply> replies, std::int64_t rows, std::int64_t shortenedRows = 0)
        : m_metrics(std::move(metrics)), m_replies(std::move(replies)), m_rows(rows), m_shortenedRows(shortenedRows) {}

    const std::vector<ScoredReply>& replies() const { return m_replies; }
    // That the loss covers. There may be fewer replies.
    std::int64_t rows() const { return m_rows; }
    // For plain text, which has no replies to score.
    void setTextLosses(std::vector<TextLoss> texts) { m_textLosses = std::move(texts); }

    Results metrics() const override { return m_metrics; }
    Json json() const override;
    std::string text() const override;
    RowScores rowScores() const override;

private:
    Results m_metrics;
    std::vector<ScoredReply> m_replies;
    std::int64_t m_rows;
    std::int64_t m_shortenedRows;  // to data.max_length, for the loss
    std::vector<TextLoss> m_textLosses;
};

}

#pragma once

#include "core/base/evenly_spaced.h"
#include "core/tasks/chat/fitted_rows.h"
#include "core/tasks/chat/predictions.h"
#include "core/tasks/chat/prompting.h"

namespace trainyard {

// A held-out row's prompt. Rows with the same one are decoded once, and their answers are the references.
struct Question {
    Prompt prompt;
    Strings references;
};

// Rows to score a chat model on.
struct HeldOutChats {
    HeldOutChats() = default;
    HeldOutChats(const Examples& examples, const ChatFormat& format, std::int64_t maxLength, const Watcher& watcher);

    // At most `most` of them, evenly spaced, or all if it is 0. Plain text gives only a few, as samples.
    std::vector<Question> questionsToAsk(std::int64_t most) const;

    FittedRows fitted;
    EncodedRows encoded;
    std::vector<Question> questions;
    bool isPlainText = false;  // which has no right continuation, so only its loss is measured
};

// Scores a learner. The ranks share out the rows, and each gets all the results. Throws Stopped or OutputsNotFinite.
struct ChatEvaluator {
    Learner& learner;
    const Prompting& prompting;
    Peers& peers;
    Watcher watcher;
    std::string activity;

    // Each row's sum of cross-entropies.
    std::vector<double> rowLosses(const HeldOutChats& chats) const;
    std::vector<ScoredReply> ask(const std::vector<Question>& questions) const;
};

ChatReport chatReportOf(const HeldOutChats& chats, const std::vector<double>& rowLosses,
                        std::vector<ScoredReply> replies);
std::vector<Writing> writingsOf(std::span<const ScoredReply> replies);
// For the evaluations along a run, which have to be quick: a prompt is cut as a training row's would be, and a reply
// is cut off once it is far longer than its references.
std::vector<Question> withTightLimits(std::vector<Question> questions, const Prompting& prompting,
                                      std::int64_t maxLength);
// What asking these questions takes, if the replies are as long as the references.
DecodingWork decodingWorkOf(const std::vector<Question>& questions, const Prompting& prompting);

// How many tokens a loss is computed for at a time.
inline constexpr std::int64_t measuredTokensAtOnce = 2048;

}

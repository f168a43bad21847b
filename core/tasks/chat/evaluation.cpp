#include "core/tasks/chat/evaluation.h"

#include "core/comm/sharing.h"
#include "core/tasks/chat/conversation.h"
#include "core/tasks/finite.h"

#include <cmath>
#include <numeric>

namespace trainyard {
namespace {

// At most this many bytes of a text's start, ending before a space if there is one, and never within a character.
std::string_view textStart(std::string_view text, std::size_t most) {
    if (text.size() <= most) return text;
    if (const auto space = text.rfind(' ', most); space != std::string_view::npos && space > 0)
        return text.substr(0, space);
    while (most > 0 && continuesCharacter(text[most])) --most;
    return text.substr(0, most);
}

Question continuationOf(const Example& row) {
    constexpr std::size_t promptBytes = 80;
    constexpr std::size_t referenceBytes = 400;
    const std::string_view text = row.text;
    const auto start = textStart(text, std::min(promptBytes, text.size() / 2));
    return {.prompt = {.text = std::string(start), .line = row.line},
            .references = {std::string(textStart(text.substr(start.size()), referenceBytes))}};
}

std::vector<Question> questionsOf(const Examples& examples) {
    std::vector<Question> questions;
    std::map<std::string, std::size_t> places;
    for (const auto& row : examples) {
        const auto* chat = chatRowOf(row);
        if (!chat) {
            questions.push_back(continuationOf(row));
            continue;
        }
        if (chat->messages.size() < 2) continue;  // an answer alone has no prompt
        Conversation prompt(chat->messages.begin(), chat->messages.end() - 1);
        const auto [entry, isNew] = places.emplace(jsonText(conversationToJson(prompt), -1), questions.size());
        if (isNew) questions.push_back({.prompt = {.messages = std::move(prompt), .line = row.line}});
        auto& references = questions[entry->second].references;
        references.insert(references.end(), row.targets.begin(), row.targets.end());
    }
    return questions;
}

// Of the longest reference, with its end token.
std::int64_t referenceTokens(const Question& question, const Prompting& prompting) {
    std::int64_t most = 0;
    for (const auto& reference : question.references)
        most = std::max(most, std::ssize(prompting.format().tokenizer().idsOf(reference)));
    return most + 1;
}

// A long text is read in several windows, which follow each other and have its line.
std::vector<TextLoss> textLossesOf(const HeldOutChats& chats, const std::vector<double>& rowLosses) {
    const auto& windows = chats.fitted.rows;
    std::vector<TextLoss> texts;
    std::size_t next = 0;
    for (const auto& question : chats.questions) {
        TextLoss text{.line = question.prompt.line, .start = question.prompt.text + question.references.front()};
        for (; next < windows.size() && windows[next].line == text.line; ++next) {
            text.loss += rowLosses[next];
            text.tokens += static_cast<double>(windows[next].learntCount());
        }
        if (text.tokens > 0) texts.push_back(std::move(text));
    }
    return texts;
}

}

HeldOutChats::HeldOutChats(const Examples& examples, const ChatFormat& format, std::int64_t maxLength,
                           const Watcher& watcher)
    : fitted(examples, renderRows(examples, format, watcher), format, maxLength, watcher), encoded(fitted.encoded()),
      questions(questionsOf(examples)), isPlainText(!examples.empty() && !chatRowOf(examples.front())) {}

std::vector<Question> HeldOutChats::questionsToAsk(std::int64_t most) const {
    constexpr std::size_t mostContinuations = 4;
    const auto count = most > 0 ? static_cast<std::size_t>(most) : questions.size();
    return evenlySpaced(questions, isPlainText ? std::min(count, mostContinuations) : count);
}

std::vector<double> ChatEvaluator::rowLosses(const HeldOutChats& chats) const {
    const auto all = rowOrder(chats.encoded.size(), 0, 0, false);
    return sharedOut(peers, all, [&](std::span<const std::int64_t> own) {
        std::vector<double> sums;
        forEachStretch(chats.encoded, own, {.tokens = measuredTokensAtOnce}, watcher, activity, [&](auto stretch) {
            const auto batch = chats.fitted.batch(stretch);
            const auto losses = learner.answerLosses(batch);
            if (!allFinite(losses)) throw OutputsNotFinite();
            for (std::int64_t row = 0; row < batch.rows(); ++row)
                sums.push_back(std::accumulate(losses.begin() + batch.outputOffsets[row],
                                               losses.begin() + batch.outputOffsets[row + 1], 0.0));
        });
        return sums;
    });
}

std::vector<ScoredReply> ChatEvaluator::ask(const std::vector<Question>& questions) const {
    std::vector<Prompt> prompts;
    std::ranges::transform(questions, std::back_inserter(prompts), &Question::prompt);
    const auto completions = prompting.replyToAll(learner, prompts, peers, watcher, activity);
    std::vector<ScoredReply> replies;
    for (std::size_t i = 0; i < questions.size(); ++i) {
        const auto& [prompt, references] = questions[i];
        replies.push_back({.prompt = prompt.messages,
                           .writing = {.source = prompt.lastText(),
                                       .output = completions[i].text,
                                       .references = references,
                                       .line = prompt.line},
                           .finished = completions[i].isFinished()});
    }
    return replies;
}

std::vector<Writing> writingsOf(std::span<const ScoredReply> replies) {
    std::vector<Writing> writings;
    std::ranges::transform(replies, std::back_inserter(writings), &ScoredReply::writing);
    return writings;
}

std::vector<Question> withTightLimits(std::vector<Question> questions, const Prompting& prompting,
                                      std::int64_t maxLength) {
    constexpr std::int64_t leastNewTokens = 64;
    for (auto& question : questions) {
        question.prompt.mostTokens = maxLength;
        question.prompt.mostNewTokens = std::min(prompting.completionSpec().maxNewTokens,
                                                 std::max(leastNewTokens, 2 * referenceTokens(question, prompting)));
    }
    return questions;
}

DecodingWork decodingWorkOf(const std::vector<Question>& questions, const Prompting& prompting) {
    if (questions.empty()) return {};
    std::vector<CompletionRequest> requests;
    std::int64_t promptTokens = 0;
    std::int64_t newTokens = 0;
    std::int64_t allowedTokens = 0;
    for (const auto& question : questions) {
        const auto& prompt = question.prompt;
        const auto most = prompt.mostNewTokens > 0 ? prompt.mostNewTokens : prompting.completionSpec().maxNewTokens;
        requests.push_back({.prompt = prompting.encodeCutting(prompt).ids});
        promptTokens += std::ssize(requests.back().prompt);
        newTokens += prompt.messages.empty() ? most : std::min(referenceTokens(question, prompting), most);
        allowedTokens += most;
    }
    const auto count = std::ssize(requests);
    return {.promptTokens = static_cast<double>(promptTokens - (count - 1) * sharedStartLength(requests)),
            .newTokens = static_cast<double>(newTokens),
            .sequencesAtOnce = std::min(count, sequencesAtOnce((promptTokens + allowedTokens) / count))};
}

ChatReport chatReportOf(const HeldOutChats& chats, const std::vector<double>& rowLosses,
                        std::vector<ScoredReply> replies) {
    double tokens = 0;
    for (const auto& row : chats.fitted.rows) tokens += static_cast<double>(row.learntCount());
    const double loss = std::accumulate(rowLosses.begin(), rowLosses.end(), 0.0) / tokens;
    Results metrics{{"loss", loss}, {"perplexity", std::exp(loss)}};
    if (!chats.isPlainText) mergeResults(metrics, overlapMetrics(writingsOf(replies)));
    ChatReport report(std::move(metrics), std::move(replies), std::ssize(rowLosses),
                      std::ssize(chats.fitted.counts.shortenedRows));
    if (chats.isPlainText) report.setTextLosses(textLossesOf(chats, rowLosses));
    return report;
}

}

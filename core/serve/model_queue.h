#pragma once

#include "core/predict/loaded_model.h"
#include "core/serve/http.h"
#include "core/serve/limits.h"
#include "core/tasks/reply_batch.h"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace trainyard::serve {

// Some neighbouring rows of a request, among the predictions of the batch that they were in.
struct AnsweredPart {
    std::shared_ptr<const Predictions> predictions;
    std::size_t first = 0;
    std::size_t count = 0;
};

// What a chat reply has gained since it was last asked.
struct ReplyUpdate {
    std::string text;
    std::optional<ReplyEnd> end;
};

// Hands the requests of many threads to the model's one thread, in batches.
class ModelQueue {
public:
    using IsAbandoned = std::function<bool()>;
    // Waits for more of a reply. Dropping the last copy cancels the reply.
    using ReplyReader = std::function<ReplyUpdate(const IsAbandoned&)>;

    ModelQueue(LoadedModel& model, const Limits& limits);

    // These are for the requests' threads, and they and a ReplyReader throw Refusal.
    // The rows all have the same number of texts. It returns their answers, in order.
    std::vector<AnsweredPart> predict(const Examples& rows, const IsAbandoned& isAbandoned);
    ReplyReader startReply(ReplyRequest request);
    // For its `encode` and `positions`. Null unless the model chats.
    const ReplyBatch* chat() const { return m_chat.get(); }

    // These are for the model's thread.
    // Answers a batch of rows, and adds a token to each reply. With nothing to do, it waits for up to `mostWait`.
    void work(std::chrono::milliseconds mostWait, const Watcher& watcher);
    // Refuses all that waits or comes later.
    void close();

private:
    using Clock = std::chrono::steady_clock;
    using Lock = std::unique_lock<std::mutex>;
    struct Job;
    struct RowsJob;
    struct ReplyJob;
    struct Share;

    void await(Job& job, Lock& lock, const IsAbandoned& isAbandoned, const std::function<bool()>& isReady) const;
    void awaitReturningClients(Lock& lock);
    std::vector<Share> takeBatch(Examples& rows);
    void answer(std::span<const Share> shares, const Examples& rows, const Watcher& watcher);
    void startWaitingReplies();
    void stepReplies();

    LoadedModel& m_model;
    Limits m_limits;
    std::size_t m_batchRows;
    // Only for encoding prompts on the requests' threads, since m_replies is replaced after a failure.
    const std::shared_ptr<const ReplyBatch> m_chat;

    // The model's thread's own.
    std::shared_ptr<ReplyBatch> m_replies;
    std::vector<std::weak_ptr<ReplyJob>> m_startedReplies;
    std::size_t m_recentClients = 0;
    Clock::duration m_batchTime{};
    Clock::time_point m_memoryReturnedAt;

    std::mutex m_mutex;  // for these, and for all jobs
    std::condition_variable m_arrival;
    std::deque<std::shared_ptr<RowsJob>> m_rowJobs;
    std::deque<std::shared_ptr<ReplyJob>> m_waitingReplies;
    std::size_t m_queuedRows = 0;
    std::size_t m_queuedBytes = 0;
    std::size_t m_openReplies = 0;
    bool m_isClosed = false;
};

}

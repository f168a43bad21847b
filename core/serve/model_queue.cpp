#include "core/serve/model_queue.h"

#include "core/base/platform.h"
#include "core/predict/model_settings.h"

#include <numeric>

namespace trainyard::serve {
namespace {

using namespace std::chrono_literals;

// A batch ends with the row that reaches either. It is large enough for fast products, and yet a small request that
// arrives behind a large one waits only for a moment.
constexpr std::size_t mostBatchRows = 128;
constexpr std::size_t mostBatchBytes = 16'000;
// Writing a text takes far longer than reading one.
constexpr std::size_t mostRowsToWrite = 16;

std::size_t textBytesOf(const Example& row) {
    std::size_t bytes = 0;
    for (const auto text : row.sources()) bytes += text.size();
    return bytes;
}

Refusal clientHasGone() { return badRequest("The connection was closed before the answer."); }

Refusal queueIsFull() { return {Status::TooManyRequests, "queue_full", "The server's queue is full. Try again soon."}; }

}

struct ModelQueue::Job {
    std::condition_variable changed;
    std::optional<Refusal> refusal;
    bool isCancelled = false;

    void refuse(const Refusal& reason) {
        if (!refusal) refusal = reason;
        changed.notify_one();
    }
};

struct ModelQueue::RowsJob : Job {
    const Examples* rows = nullptr;  // valid for as long as the job is in the queue
    std::size_t size = 0;
    std::size_t taken = 0;
    std::size_t answered = 0;
    std::vector<AnsweredPart> parts;
};

struct ModelQueue::ReplyJob : Job {
    ReplyRequest request;
    ReplyUpdate unread;
};

// A job's rows in a batch.
struct ModelQueue::Share {
    std::shared_ptr<RowsJob> job;
    std::size_t count = 0;
};

ModelQueue::ModelQueue(LoadedModel& model, const Limits& limits)
    : m_model(model), m_limits(limits), m_batchRows(writesText(model) ? mostRowsToWrite : mostBatchRows),
      m_chat(model.predictor().startReplies(model.learner())),
      m_replies(model.predictor().startReplies(model.learner())) {}

void ModelQueue::await(Job& job, Lock& lock, const IsAbandoned& isAbandoned,
                       const std::function<bool()>& isReady) const {
    while (!job.changed.wait_for(lock, 250ms, [&] { return job.refusal || m_isClosed || isReady(); }))
        if (isAbandoned()) job.refuse(clientHasGone());
    if (!job.refusal && !isReady()) job.refuse(serverIsStopping());
}

std::vector<AnsweredPart> ModelQueue::predict(const Examples& rows, const IsAbandoned& isAbandoned) {
    if (rows.empty()) return {};
    const auto bytes = std::transform_reduce(rows.begin(), rows.end(), std::size_t{0}, std::plus<>(), textBytesOf);
    const auto job = std::make_shared<RowsJob>();
    job->rows = &rows;
    job->size = rows.size();
    Lock lock(m_mutex);
    if (m_queuedRows > 0 &&
        (m_queuedRows + rows.size() > m_limits.queuedInputs || m_queuedBytes + bytes > m_limits.queuedBytes))
        throw queueIsFull();
    m_rowJobs.push_back(job);
    m_queuedRows += rows.size();
    m_queuedBytes += bytes;
    m_arrival.notify_one();
    await(*job, lock, isAbandoned, [&] { return job->answered == job->size; });
    m_queuedRows -= rows.size();
    m_queuedBytes -= bytes;
    if (!job->refusal) return std::move(job->parts);
    std::erase(m_rowJobs, job);
    throw Refusal(*job->refusal);
}

ModelQueue::ReplyReader ModelQueue::startReply(ReplyRequest request) {
    const auto job = std::make_shared<ReplyJob>();
    job->request = std::move(request);
    {
        const Lock lock(m_mutex);
        if (m_openReplies >= m_limits.queuedChats) throw queueIsFull();
        ++m_openReplies;
        m_waitingReplies.push_back(job);
        m_arrival.notify_one();
    }
    const std::shared_ptr<void> cancelsAtEnd(nullptr, [this, job](void* /*none*/) {
        const Lock lock(m_mutex);
        --m_openReplies;
        job->isCancelled = true;
        std::erase(m_waitingReplies, job);
    });
    return [this, job, cancelsAtEnd](const IsAbandoned& isAbandoned) {
        Lock lock(m_mutex);
        // While text keeps coming, the wait below never asks.
        if (isAbandoned()) job->refuse(clientHasGone());
        await(*job, lock, isAbandoned, [&] { return !job->unread.text.empty() || job->unread.end; });
        if (job->refusal) throw Refusal(*job->refusal);
        return std::exchange(job->unread, {});
    };
}

// Clients that have just been answered mostly send their next request at once. Starting without them would split them
// into small batches for good. A lone client never waits.
void ModelQueue::awaitReturningClients(Lock& lock) {
    constexpr auto longestGap = 500us;
    const auto end = Clock::now() + std::min<Clock::duration>(m_batchTime / 4, 5ms);
    for (auto waiting = m_rowJobs.size(); waiting < m_recentClients && m_queuedRows < m_batchRows;
         waiting = m_rowJobs.size())
        if (!m_arrival.wait_until(lock, std::min(end, Clock::now() + longestGap),
                                  [&] { return m_rowJobs.size() > waiting; }))
            return;
}

// A job whose rows do not all fit goes to the back, so that large requests take turns with the others.
std::vector<ModelQueue::Share> ModelQueue::takeBatch(Examples& rows) {
    std::vector<Share> shares;
    std::size_t bytes = 0;
    const auto isFull = [&] { return rows.size() >= m_batchRows || bytes >= mostBatchBytes; };
    while (!m_rowJobs.empty() && !isFull()) {
        const auto job = m_rowJobs.front();
        // An embedding model answers a batch of pairs in another way than one of single texts.
        if (!rows.empty() && rows.front().pair.has_value() != job->rows->front().pair.has_value()) break;
        m_rowJobs.pop_front();
        auto& share = shares.emplace_back(Share{job});
        for (; job->taken < job->size && !isFull(); ++share.count)
            bytes += textBytesOf(rows.emplace_back((*job->rows)[job->taken++]));
        if (job->taken < job->size) m_rowJobs.push_back(job);
    }
    return shares;
}

// If a batch fails, each request is tried alone, so that one cannot spoil the others.
void ModelQueue::answer(std::span<const Share> shares, const Examples& rows, const Watcher& watcher) {
    const auto stopIfUnwanted = [&](const Progress& progress) {
        watcher.report(progress);
        const Lock lock(m_mutex);
        if (std::ranges::all_of(shares, [](const Share& share) { return share.job->refusal.has_value(); }))
            throw Stopped();
    };
    try {
        const auto predictions = m_model.predict(rows, {.onProgress = stopIfUnwanted});
        const Lock lock(m_mutex);
        std::size_t first = 0;
        m_recentClients = m_rowJobs.size();
        for (const auto& [job, count] : shares) {
            job->parts.push_back({predictions, std::exchange(first, first + count), count});
            job->answered += count;
            if (job->answered < job->size) continue;
            ++m_recentClients;
            job->changed.notify_one();
        }
    } catch (const std::exception& error) {
        if (shares.size() == 1) {
            const Lock lock(m_mutex);
            shares.front().job->refuse(refusalFor(error));
            return;
        }
        auto row = rows.begin();
        for (const auto& share : shares) {
            const auto first = std::exchange(row, row + static_cast<std::ptrdiff_t>(share.count));
            answer({&share, 1}, {first, row}, watcher);
        }
    }
}

void ModelQueue::startWaitingReplies() {
    for (;;) {
        Lock lock(m_mutex);
        if (m_waitingReplies.empty() || !m_replies->hasRoomFor(m_waitingReplies.front()->request)) return;
        const auto job = m_waitingReplies.front();
        m_waitingReplies.pop_front();
        lock.unlock();
        const auto tell = [this, job](const auto& change) {
            const Lock own(m_mutex);
            change(job->unread);
            job->changed.notify_one();
        };
        m_startedReplies.push_back(job);
        m_replies->start(
            job->request,
            {.onText = [tell](std::string_view text) { tell([&](ReplyUpdate& update) { update.text += text; }); },
             .onEnd = [tell](const ReplyEnd& end) { tell([&](ReplyUpdate& update) { update.end = end; }); },
             .isCancelled =
                 [this, job] {
                     const Lock own(m_mutex);
                     return job->isCancelled;
                 }});
    }
}

void ModelQueue::stepReplies() {
    std::erase_if(m_startedReplies, [](const auto& job) { return job.expired(); });
    try {
        startWaitingReplies();
        m_replies->step();
    } catch (const std::exception& error) {
        m_replies = m_model.predictor().startReplies(m_model.learner());
        const Lock lock(m_mutex);
        for (const auto& each : std::exchange(m_startedReplies, {}))
            if (const auto job = each.lock(); job && !job->unread.end) job->refuse(refusalFor(error));
    }
}

void ModelQueue::work(std::chrono::milliseconds mostWait, const Watcher& watcher) {
    const bool isReplying = m_replies && !m_replies->isEmpty();
    Examples rows;
    Lock lock(m_mutex);
    m_arrival.wait_for(lock, mostWait, [&] { return isReplying || !m_rowJobs.empty() || !m_waitingReplies.empty(); });
    if (!m_rowJobs.empty()) awaitReturningClients(lock);
    const auto shares = takeBatch(rows);
    lock.unlock();

    if (!shares.empty()) {
        const auto start = Clock::now();
        answer(shares, rows, watcher);
        m_batchTime = Clock::now() - start;
    }
    if (m_replies) stepReplies();
    // Else the server would keep what its largest requests ever needed.
    if (Clock::now() - m_memoryReturnedAt > 5s) {
        returnFreedMemory();
        m_memoryReturnedAt = Clock::now();
    }
}

void ModelQueue::close() {
    const Lock lock(m_mutex);
    m_isClosed = true;
}

}

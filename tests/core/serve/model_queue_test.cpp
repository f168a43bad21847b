#include "core/serve/model_queue.h"
#include "tests/support/decoder_runs.h"
#include "tests/support/suite.h"

#include <format>
#include <future>

namespace trainyard::tests {
namespace {

using QueuedParts = std::vector<serve::AnsweredPart>;

bool neverAbandoned() { return false; }

// A request on a thread of its own. Making it returns once its rows wait in the queue, or have been refused.
class QueuedRequest {
public:
    QueuedRequest(serve::ModelQueue& queue, const Examples& rows) {
        m_answer = std::async(std::launch::async, [this, &queue, rows] {
            return queue.predict(rows, [this] {
                m_isWaiting = true;
                return m_isAbandoned.load();
            });
        });
        while (!m_isWaiting && !isDone()) {
        }
    }

    bool isDone() const { return m_answer.wait_for(std::chrono::milliseconds(5)) == std::future_status::ready; }
    void abandon() { m_isAbandoned = true; }
    QueuedParts parts() { return m_answer.get(); }
    QString refusal() {
        return errorOf<serve::Refusal>([this] { m_answer.get(); });
    }

private:
    std::atomic<bool> m_isWaiting = false;
    std::atomic<bool> m_isAbandoned = false;
    std::future<QueuedParts> m_answer;
};

Examples numberedTexts(int first, int count) {
    Examples rows;
    for (int number = first; number < first + count; ++number)
        rows.push_back({.text = std::format("{} {}", std::string(number % 7, 'a'), number)});
    return rows;
}

Strings summariesOf(const QueuedParts& parts) {
    Strings summaries;
    for (const auto& [predictions, first, count] : parts)
        for (auto row = first; row < first + count; ++row) summaries.push_back(predictions->summary(row));
    return summaries;
}

}

class ModelQueueTest : public QObject {
    Q_OBJECT

    DecoderSandbox m_sandbox;
    std::filesystem::path m_classifier;
    std::filesystem::path m_chat;

private slots:
    void initTestCase() {
        m_classifier = m_sandbox.train("classifier").folder;
        m_chat =
            m_sandbox
                .run("chat", "chat",
                     {m_sandbox.publishedBase(), "train={recipe: plain, max_steps: 1}", "generation.max_new_tokens=2"})
                .folder;
    }

    void requestsShareABatchAndALargeOneTakesTurns() {
        LoadedModel model(m_classifier);
        serve::ModelQueue queue(model, {});
        const auto many = numberedTexts(0, 300);
        QueuedRequest large(queue, many);
        QueuedRequest first(queue, numberedTexts(300, 1));
        QueuedRequest second(queue, numberedTexts(301, 2));
        for (int batch = 0; batch < 2; ++batch) queue.work({}, {});
        const auto ofFirst = first.parts();
        const auto ofSecond = second.parts();
        QVERIFY(ofFirst.front().predictions == ofSecond.front().predictions && !large.isDone());
        queue.work({}, {});
        QCOMPARE(summariesOf(large.parts()), summariesOf({{model.predict(many), 0, 300}}));
        QCOMPARE(summariesOf(ofSecond), summariesOf({{model.predict(numberedTexts(301, 2)), 0, 2}}));
    }

    void aFullQueueRefusesUntilARequestLeaves() {
        LoadedModel model(m_classifier);
        serve::ModelQueue queue(model, {.queuedInputs = 4, .queuedBytes = 100});
        QueuedRequest waiting(queue, numberedTexts(0, 3));
        VERIFY_HAS(QueuedRequest(queue, numberedTexts(0, 2)).refusal(), "queue is full");
        VERIFY_HAS(QueuedRequest(queue, {{.text = std::string(99, 'a')}}).refusal(), "queue is full");
        waiting.abandon();
        VERIFY_HAS(waiting.refusal(), "closed");
        QueuedRequest alone(queue, numberedTexts(0, 9));
        queue.work({}, {});
        QCOMPARE(summariesOf(alone.parts()).size(), 9U);
        QueuedRequest late(queue, numberedTexts(0, 1));
        queue.close();
        VERIFY_HAS(late.refusal(), "stopping");
    }

    void aFailureSpoilsOnlyItsOwnRequest() {
        LoadedModel model(m_classifier);
        serve::ModelQueue queue(model, {});
        QueuedRequest good(queue, numberedTexts(0, 1));
        QueuedRequest bad(queue, numberedTexts(1, 2));
        const auto failForSeveralRows = [](const Progress& progress) {
            if (progress.total > 1) throw Error({.cause = "No room"});
        };
        queue.work({}, {.onProgress = failForSeveralRows});
        QCOMPARE(summariesOf(good.parts()).size(), 1U);
        VERIFY_HAS(bad.refusal(), "No room");
    }

    void repliesJoinAndLeaveAtAnyStep() {
        LoadedModel model(m_chat);
        serve::ModelQueue queue(model, {.queuedChats = 3});
        const auto requestFor = [&](const std::string& text) {
            return ReplyRequest{.prompt = queue.chat()->encode({{"user", text}}), .temperature = 1, .maxNewTokens = 6};
        };
        const auto finish = [&](const serve::ModelQueue::ReplyReader& read) {
            for (int step = 0; step < 6; ++step) queue.work({}, {});
            const auto update = read(neverAbandoned);
            return update.end ? update.text : "unfinished";
        };
        const auto first = finish(queue.startReply(requestFor("one")));
        const auto second = finish(queue.startReply(requestFor("one more")));
        QVERIFY(first != second && first != "unfinished" && second != "unfinished");

        const auto early = queue.startReply(requestFor("one more"));
        auto dropped = queue.startReply(requestFor("three"));
        queue.work({}, {});
        const auto late = queue.startReply(requestFor("one"));
        VERIFY_HAS(errorOf<serve::Refusal>([&] { queue.startReply(requestFor("four")); }), "queue is full");
        dropped = nullptr;
        const auto again = queue.startReply(requestFor("one"));
        QCOMPARE((Strings{finish(late), finish(early), finish(again)}), (Strings{first, second, first}));
    }
};

TRAINYARD_SUITE(ModelQueueTest)

}

#include "model_queue_test.moc"

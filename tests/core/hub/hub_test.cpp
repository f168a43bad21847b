#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/hub/repository.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <QTcpServer>
#include <QTcpSocket>

#include <future>

namespace trainyard::tests {
namespace {

constexpr auto commit = "0123456789012345678901234567890123456789";
constexpr auto contents = "twenty bytes of data";

// Answers each request on loopback with the next of its replies. An empty one just hangs up.
class MockServer : public QTcpServer {
public:
    explicit MockServer(QStringList replies) : m_replies(std::move(replies)) {
        listen(QHostAddress::LocalHost);
        connect(this, &QTcpServer::newConnection, [this] {
            auto* socket = nextPendingConnection();
            socket->waitForReadyRead();
            requests << socket->readAll();
            const auto reply = m_replies.isEmpty() ? "404 No\r\n\r\n" : m_replies.takeFirst();
            if (!reply.isEmpty()) socket->write("HTTP/1.1 " + reply.toUtf8());
            socket->disconnectFromHost();
        });
    }

    QString url() const { return QString("http://127.0.0.1:%1").arg(serverPort()); }

    QStringList requests;

private:
    QStringList m_replies;
};

QString found(const QString& body = "") {
    return QString("200 OK\r\nX-Repo-Commit: %1\r\nETag: \"%2\"\r\nContent-Length: 20\r\n\r\n%3")
        .arg(commit, sha256(contents).c_str(), body);
}

// The file's contents, or the error.
QString fetchFrom(const MockServer& hub, const Sandbox& cache, const Watcher& watcher = {}) {
    qputenv("HF_ENDPOINT", hub.url().toUtf8());
    qputenv("HF_HOME", (cache / "hf").c_str());
    auto result = std::async(std::launch::async, [&]() -> QString {
        try {
            return readFile(HubRepository("team/model", "", watcher).require("weights")).c_str();
        } catch (const Error& error) {
            return error.what();
        }
    });
    while (result.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready)
        QCoreApplication::processEvents();
    return result.get();
}

}

class HubTest : public QObject {
    Q_OBJECT

private slots:
    void init() {
        qunsetenv("HF_HUB_OFFLINE");
        qputenv("no_proxy", "127.0.0.1");
    }

    void downloadsIntoTheStandardCacheOnce() {
        const Sandbox cache;
        const MockServer hub({found(), found(contents)});
        Progress last;
        QCOMPARE(fetchFrom(hub, cache, {.onProgress = [&](const Progress& progress) { last = progress; }}), contents);
        QVERIFY(last.done == 20 && last.total == 20);
        VERIFY_HAS(hub.requests[0], "HEAD /team/model/resolve/main/weights");
        const auto folder = cache / "hf/hub/models--team--model";
        QCOMPARE(readFile(folder / "refs/main"), commit);
        QCOMPARE(std::filesystem::canonical(folder / "snapshots" / commit / "weights"),
                 folder / "blobs" / sha256(contents));
        QCOMPARE(fetchFrom(hub, cache), contents);
        qputenv("HF_HUB_OFFLINE", "1");
        QCOMPARE(fetchFrom(hub, cache), contents);
        QCOMPARE(hub.requests.size(), 2);
    }

    void retriesAndResumes() {
        const MockServer hub({"429 Slow\r\n\r\n", found(), "503 Busy\r\n\r\n", "", found("twenty "),
                              "206 Part\r\nContent-Range: bytes 7-19/20\r\n\r\nbytes of data"});
        QCOMPARE(fetchFrom(hub, {}), contents);
        VERIFY_HAS(hub.requests.last(), "Range: bytes=7-");
    }

    // The second starts when the first has the lock and half of the file. Locks go by the open file, as for processes.
    void twoFetchesOfOneModelDownloadItOnce() {
        const Sandbox cache;
        const MockServer hub(
            {found(), found("twenty "), found(), "206 Part\r\nContent-Range: bytes 7-19/20\r\n\r\nbytes of data"});
        std::future<std::string> second;
        std::atomic<int> requests = 0;
        connect(&hub, &QTcpServer::newConnection, [&] { ++requests; });
        const auto startSecond = [&](const Progress& progress) {
            if (progress.done != 7) return;
            second = std::async(std::launch::async,
                                [] { return readFile(HubRepository("team/model", "", {}).require("weights")); });
            while (requests < 3) std::this_thread::yield();
        };
        QCOMPARE(fetchFrom(hub, cache, {.onProgress = startSecond}), contents);
        QCOMPARE(second.get(), contents);
        QCOMPARE(hub.requests.size(), 4);
    }

    void refusesAWrongHash() {
        const Sandbox cache;
        VERIFY_HAS(fetchFrom(MockServer({found(), found("twenty bytes of junk")}), cache), "does not match its hash");
        QVERIFY(namesIn(cache / "hf/hub/models--team--model/blobs").empty());
    }

    void tokenDoesNotFollowARedirect() {
        qputenv("HF_TOKEN", "secret");
        const MockServer storage({"200 OK\r\nETag: \"other\"\r\n\r\n", QString("200 OK\r\n\r\n") + contents});
        const auto redirect = QString("302 There\r\nX-Repo-Commit: %1\r\nX-Linked-ETag: \"%2\"\r\nLocation: "
                                      "%3/blob\r\nContent-Length: 0\r\n\r\n")
                                  .arg(commit, sha256(contents).c_str(), storage.url());
        const MockServer hub({redirect, redirect});
        QCOMPARE(fetchFrom(hub, {}), contents);
        QCOMPARE(hub.requests.filter("Bearer secret").size(), 2);
        QVERIFY(storage.requests.filter("secret").isEmpty());
    }

    void saysWhyAModelCannotBeHad() {
        VERIFY_HAS(fetchFrom(MockServer({"401 No\r\n\r\n"}), {}), "missing, private or gated");
        VERIFY_HAS(fetchFrom(MockServer({"403 No\r\nX-Error-Code: GatedRepo\r\n\r\n"}), {}), "Ask for access");
        VERIFY_HAS(fetchFrom(MockServer({}), {}), "no such model");
        qputenv("HF_HUB_OFFLINE", "1");
        VERIFY_HAS(fetchFrom(MockServer({found()}), {}), "not in the cache, and HF_HUB_OFFLINE is set");
        QVERIFY(!HubRepository::isValidName("../x") && !HubRepository::isValidName("a/b?c"));
    }
};

TRAINYARD_SUITE(HubTest)

}

#include "hub_test.moc"

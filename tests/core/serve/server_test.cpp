#include "core/predict/loaded_model.h"
#include "core/serve/access.h"
#include "core/serve/server.h"
#include "tests/support/http_client.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <format>
#include <future>
#include <thread>

namespace trainyard::tests {
namespace {

using namespace std::chrono_literals;

class RunningServer {
public:
    explicit RunningServer(const std::filesystem::path& model, serve::ServerOptions options = {}) {
        options.port = 0;
        std::promise<int> port;
        m_thread = std::jthread([&, options](const std::stop_token& stop) {
            LoadedModel loaded(model, {"train.threads=1"});
            const auto onReady = [&](const serve::ServerInfo& info) { port.set_value(portOfUrl(info.url)); };
            serve::serveModel(loaded, options, onReady, counts, stop);
        });
        m_port = port.get_future().get();
    }

    int port() const { return m_port; }
    HttpAnswer ask(const std::string& request) const { return HttpClient(m_port).ask(request); }
    void requestStop() { m_thread.request_stop(); }
    void join() { m_thread.join(); }

    serve::ServerCounts counts;

private:
    int m_port = 0;
    std::jthread m_thread;
};

constexpr const char* oneInput = R"({"inputs": ["a text"]})";

std::string inputsOf(std::size_t count, std::size_t bytes) {
    return jsonText({{"inputs", Strings(count, std::string(bytes, 'a'))}}, -1);
}

// Sends a request's head, and waits until the server has begun on it.
void beginRequest(HttpClient& client) {
    const auto whole = postRequest("/predict", oneInput, "Host: localhost\r\nExpect: 100-continue\r\n");
    QCOMPARE(client.ask(whole.substr(0, whole.find('{'))).status, 100);
}

}

// HTTP, the guards and the limits. tests/peer/test_serving.py checks the answers of each task.
class ServerTest : public QObject {
    Q_OBJECT

    Sandbox m_sandbox;
    std::filesystem::path m_run;

private slots:
    void initTestCase() { m_run = m_sandbox.train("tickets", {"name=tickets"}).folder; }

    void badRequestsGetTheirReason() {
        const RunningServer server(m_run, {.limits = {.bodyBytes = 20'000, .textBytes = 50, .inputs = 3}});
        const auto posting = [](const std::string& body) { return postRequest("/predict", body); };
        const auto with = [](const std::string& header) {
            return postRequest("/predict", oneInput, "Host: localhost\r\n" + header + "\r\n");
        };
        const std::string chunked = "POST /predict HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n";
        const std::vector<std::tuple<std::string, int, const char*>> cases{
            {posting(inputsOf(3, 50)), 200, "probabilities"},
            {posting(R"({"inputs": []})"), 200, "[]"},
            {posting(R"({"inputs": "alone"})"), 200, R"([{"text":"alone")"},
            {posting(R"({"inputs": ["", {"text": "\u0000"}]})"), 200, R"({"text":"\u0000")"},
            {posting(oneInput + std::string(19'000, ' ')), 200, "a text"},
            {with("Content-Type: application/x-www-form-urlencoded"), 200, "a text"},
            {with("Range: bytes=0-3"), 200, "a text"},
            {chunked + std::format("{:x}\r\n{}\r\n0\r\n\r\n", std::strlen(oneInput), oneInput), 200, "a text"},
            {posting(inputsOf(4, 1)), 413, "too_many_inputs"},
            {posting(inputsOf(2, 51)), 413, "inputs[0] has 51 bytes"},
            {posting(inputsOf(1, 5'000'000)), 413, "body_too_large"},
            {"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n", 413, "20,000 bytes"},
            {"POST /predict HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 20001\r\n\r\n", 413,
             "20,000"},
            {chunked + "8000\r\n" + std::string(0x8000, ' ') + "\r\n0\r\n\r\n", 413, "body_too_large"},
            {posting("{\"inputs\": [\"\xff\"]}"), 400, "not JSON in UTF-8"},
            {posting(R"({"inputs": ["a")"), 400, "not JSON"},
            {posting(""), 400, "not JSON"},
            {posting(R"(["a"])"), 400, "has to be an object"},
            {posting(std::string(9000, '[')), 400, "nested"},
            {posting(R"({"input": ["a"]})"), 400, "needs a list in inputs"},
            {posting(R"({"inputs": ["a", null]})"), 400, "inputs[1] has to be a text"},
            {posting(R"({"inputs": [["a", "b"]]})"), 400, "inputs[0] has to be a text"},
            {posting(R"({"inputs": [{"text": "a", "id": "7"}]})"), 400, "may have only the key text"},
            {posting(R"({"inputs": ["a"], "inputs": ["b"]})"), 400, "is repeated"},
            {posting(oneInput + std::string(1, '\0') + "more"), 400, "zero byte"},
            {posting(R"({"inputs": [1e999]})"), 400, "not JSON"},
            {posting(R"({"inputs": ["a"], "threshold": 0.9})"), 400, "is not known"},
            {"POST /predict HTTP/1.1\r\nHost: localhost\r\n\r\n", 411, "no_body"},
            {with("Content-Encoding: gzip"), 415, "not_json"},
            {with("Content-Type: multipart/form-data; boundary=x"), 415, "not_json"},
            {"no request\r\n\r\n", 400, "not a whole HTTP request"},
            {getRequest("/health", ""), 200, "ok"},
            {getRequest("/predict"), 405, "only POST"},
            {postRequest("/v1/embeddings", oneInput), 404, "it has POST /predict"},
            {getRequest("/health?x=1"), 200, R"("model":"tickets")"}};
        for (const auto& [request, status, words] : cases) {
            const auto answer = server.ask(request);
            VERIFY_HAS(QString::fromStdString(answer.body), words);
            QCOMPARE(answer.status, status);
            QVERIFY(answer.headers.count("Content-Type: application/json\r\n") == 1 && Json::accept(answer.body));
        }
        QCOMPARE(server.counts.answered.load(), 10);
        QCOMPARE(server.counts.refused.load(), std::ssize(cases) - 10);
    }

    void aBodyOfVeryManyValuesIsNotParsed() {
        const auto body = jsonText({{"inputs", {"a"}}, {"other", std::vector<int>(50'000)}}, -1);
        VERIFY_HAS(QString::fromStdString(RunningServer(m_run).ask(postRequest("/predict", body)).body),
                   "50,000 values");
    }

    void webPagesAreRefused() {
        const RunningServer server(m_run, {.allowedHosts = {"Models.Example.org"}});
        const std::vector<std::pair<std::string, int>> cases{{"Host: 127.0.0.1:8080", 200},
                                                             {"Host: LOCALHOST", 200},
                                                             {"Host: [::1]:80", 200},
                                                             {"Host: models.example.org:443", 200},
                                                             {"Host: localhost\r\nSec-Fetch-Site: none", 200},
                                                             {"Host: page.example", 403},
                                                             {"Host: localhost.page.example", 403},
                                                             {"Host: 127.0.0.1.page.example", 403},
                                                             {"Host: 192.0.2.1", 403},
                                                             {"Host: localhost\r\nHost: page.example", 400},
                                                             {"Host: localhost\r\nOrigin: https://page.example", 403},
                                                             {"Host: localhost\r\norigin: null", 403},
                                                             {"Host: localhost\r\nOrigin: http://localhost:3000", 403},
                                                             {"Host: localhost\r\nSec-Fetch-Site: cross-site", 403}};
        for (const auto& [headers, status] : cases) {
            QCOMPARE(server.ask(postRequest("/predict", oneInput, headers + "\r\n")).status, status);
            QCOMPARE(server.ask(getRequest("/health", headers + "\r\n")).status, status);
        }

        // After a header that is too long, the body must not be read as a request of its own.
        HttpClient client(server.port());
        const auto tooLong = "Host: localhost\r\nAccept-Language: " + std::string(9000, 'a') + "\r\n";
        QCOMPARE(client.ask(postRequest("/predict", getRequest("/health"), tooLong)).status, 400);
        QCOMPARE(client.ask(getRequest("/health")).status, 0);
    }

    void otherAddressesNeedAToken() {
        for (const auto* host : {"0.0.0.0", "::", "192.0.2.1", "models.example.org", "127.0.0.1.page.example"})
            VERIFY_HAS(errorOf([&] { serve::checkServerOptions({.host = host}); }), "needs a token");
        VERIFY_HAS(errorOf([&] { serve::checkServerOptions({.token = "two words"}); }), "cannot carry");
        VERIFY_HAS(errorOf([&] { serve::checkServerOptions({.allowedHosts = {"*"}}); }), "not a host's name");
        const serve::Access open("0.0.0.0", "secret", {});
        const auto asHost = [&](const char* name) {
            return errorOf<serve::Refusal>([&] { open.checkIsNoWebPage({.headers = {{"host", name}}}); });
        };
        QCOMPARE(asHost("192.0.2.1:8080"), "no error");
        VERIFY_HAS(asHost("page.example:8080"), "--allow-host");

        const RunningServer server(m_run, {.token = "secret"});
        const auto giving = [](const std::string& value) {
            return "Host: localhost\r\nAuthorization: " + value + "\r\n";
        };
        QCOMPARE(server.ask(postRequest("/predict", oneInput, giving("bearer secret"))).status, 200);
        for (const auto* wrong : {"Bearer secre", "Bearer secrets", "Bearer ", "Basic secret", "secret"})
            QCOMPARE(server.ask(postRequest("/predict", oneInput, giving(wrong))).status, 401);
        for (const auto* path : {"/openapi.json", "/v1/models", "/none"})
            QCOMPARE(server.ask(getRequest(path)).status, 401);
        QCOMPARE(server.ask(getRequest("/health")).json(), (Json{{"status", "ok"}}));
        QVERIFY(server.ask(getRequest("/health", giving("Bearer secret"))).json().contains("task"));
    }

    void aConnectionTooManyIsToldToRetry() {
        const RunningServer server(m_run, {.limits = {.connections = 2}});
        HttpClient first(server.port());
        auto second = std::make_unique<HttpClient>(server.port());
        for (auto* each : {&first, second.get()}) QCOMPARE(each->ask(getRequest("/health")).status, 200);
        const auto refused = server.ask(postRequest("/predict", oneInput));
        QCOMPARE(refused.status, 429);
        VERIFY_HAS(refused.headers, "Retry-After");
        QCOMPARE(first.ask(postRequest("/predict", oneInput)).status, 200);
        second.reset();
        QVERIFY(QTest::qWaitFor([&] { return server.ask(getRequest("/health")).status == 200; }, 60'000));
    }

    void slowAndSilentClientsAreDropped() {
        const RunningServer server(m_run, {.limits = {.requestTime = 300ms, .idleTime = 2s, .stallTime = 600s}});
        HttpClient slow(server.port());
        const auto request = postRequest("/predict", oneInput);
        QCOMPARE(slow.ask(request.substr(0, request.size() - 1)).status, 408);
        QCOMPARE(HttpClient(server.port()).answer().status, 0);
    }

    void aStopFinishesWhatHasBegun() {
        RunningServer server(m_run, {.limits = {.requestTime = 3600s, .stallTime = 3600s, .finishingTime = 3600s}});
        HttpClient refused(server.port());  // whose body is not waited for
        QCOMPARE(refused.ask("POST /predict HTTP/1.1\r\nContent-Length: 5000000\r\n\r\n").status, 413);
        HttpClient begun(server.port());
        const HttpClient idle(server.port());
        beginRequest(begun);
        server.requestStop();
        QTRY_COMPARE(server.ask(getRequest("/health")).status, 503);
        QCOMPARE(begun.ask(oneInput).json()[0]["text"], "a text");
        server.join();
    }

    void aStopDoesNotWaitForEver() {
        RunningServer server(m_run, {.limits = {.requestTime = 3600s, .stallTime = 3600s, .finishingTime = 100ms}});
        HttpClient stuck(server.port());
        beginRequest(stuck);
        server.requestStop();
        server.join();
        QCOMPARE(stuck.answer().status, 0);
    }

    void aPortInUseIsRefused() {
        const RunningServer server(m_run);
        LoadedModel model(m_run);
        serve::ServerCounts counts;
        VERIFY_HAS(errorOf([&] { serve::serveModel(model, {.port = server.port()}, {}, counts, {}); }),
                   "another program is using it");
    }
};

TRAINYARD_SUITE(ServerTest)

}

#include "server_test.moc"

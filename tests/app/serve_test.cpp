#include "core/base/files.h"
#include "tests/support/http_client.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

namespace trainyard::tests {

class ServeTest : public QObject {
    Q_OBJECT

    Sandbox m_sandbox;
    std::string m_run;

    static Json announcementOf(BatchProcess& process) {
        if (!process.waitForText("Ctrl-C")) return {};
        process.setReadChannel(QProcess::StandardOutput);
        while (!process.canReadLine() && process.waitForReadyRead()) {
        }
        return Json::parse(process.readLine().toStdString());
    }

private slots:
    void initTestCase() { m_run = m_sandbox.train("run").folder; }

    void sigtermFinishesARequestAndNoTextIsLogged() {
        const auto token = m_sandbox.write("token", "0123456789abcdef\n");
        BatchProcess process({"serve", m_run, "--port", "0", "--token-file", token, "--json"});
        const auto announcement = announcementOf(process);
        VERIFY_HAS(QString::fromStdString(announcement["curl"]), "Bearer $TRAINYARD_TOKEN");
        const int port = portOfUrl(announcement["url"]);
        const std::string headers = "Host: localhost\r\nAuthorization: Bearer 0123456789abcdef\r\n";
        QCOMPARE(HttpClient(port).ask(getRequest("/private?private", headers)).status, 404);
        QCOMPARE(HttpClient(port).ask(postRequest("/predict", "private", headers)).status, 400);

        HttpClient client(port);
        const std::string body = R"({"inputs": ["private"]})";
        const auto whole = postRequest("/predict", body, headers + "Expect: 100-continue\r\n");
        QCOMPARE(client.ask(whole.substr(0, whole.size() - body.size())).status, 100);
        process.terminate();
        QTRY_COMPARE(HttpClient(port).ask(getRequest("/health")).status, 503);
        QCOMPARE(client.ask(body).json(), batch({"predict", m_run, "--text", "private", "--json"}).json());
        const auto outcome = process.finish();
        QCOMPARE(outcome.code, 0);
        VERIFY_HAS(outcome.err, "0 failed");
        for (const auto* secret : {"private", "0123456789abcdef"})
            QVERIFY(!(outcome.out + outcome.err).contains(secret));
    }

    void badOptionsAreRefusedBeforeTheModelIsRead() {
        const std::vector<std::pair<Strings, const char*>> cases{
            {{"--host", "0.0.0.0"}, "needs a token"},
            {{"--token-file", m_sandbox.write("empty", "\n")}, "holds no token"},
            {{"--token-file", m_sandbox / "none"}, "none"},
            {{"--port", "70000"}, "--port"}};
        for (auto [arguments, message] : cases) {
            arguments.insert(arguments.begin(), {"serve", m_sandbox / "no model"});
            const auto outcome = batch(arguments);
            VERIFY_HAS(outcome.err, message);
            QCOMPARE(outcome.code, 2);
        }
    }

    void int8IsScoredWhereverItIsUsed() {
        const Strings int8{"--set", "train.precision=int8", "--json"};
        const auto with = [](Strings first, const Strings& more) {
            first.insert(first.end(), more.begin(), more.end());
            return first;
        };
        const auto exact = batch({"evaluate", m_run, "--json"}).json()["metrics"];
        const auto rounded = batch(with({"evaluate", m_run}, int8)).json();
        const Json expected{{"metric", "accuracy"},
                            {"before", exact["accuracy"]},
                            {"after", rounded["metrics"]["accuracy"]},
                            {"rows", 12},
                            {"split", "valid"}};
        QVERIFY(rounded["metrics"]["loss"] != exact["loss"]);
        VERIFY_NEAR(rounded["metrics"]["loss"].get<double>(), exact["loss"].get<double>(), 0.01);
        QCOMPARE(rounded["int8"], expected);
        const auto onnx = m_sandbox / "onnx";
        QCOMPARE(batch({"export", m_run, "--format", "onnx", "--quantize", "int8", "--output", onnx, "--json"})
                     .json()["int8"],
                 expected);
        VERIFY_HAS(QString::fromStdString(readFile(onnx / "README.md")), "accuracy on 12 validation rows");
        const auto predicted = batch(with({"predict", m_run, "--text", "road", "--output", m_sandbox / "a.csv"}, int8));
        QCOMPARE(predicted.json()["int8"], expected);
        VERIFY_HAS(predicted.err, "accuracy on 12 validation rows");
        BatchProcess process(with({"serve", m_run, "--port", "0"}, int8));
        QCOMPARE(announcementOf(process)["int8"], expected);
        process.terminate();
        QCOMPARE(process.finish().code, 0);

        QCOMPARE(batch({"export", m_run, "--output", m_sandbox / "whole"}).code, 0);
        const auto unscored = batch({"export", m_sandbox / "whole", "--format", "onnx", "--quantize", "int8",
                                     "--output", m_sandbox / "unscored"});
        QCOMPARE(unscored.code, 0);
        VERIFY_HAS(unscored.err, "was not measured");
        const auto training = batch(with({"check", m_sandbox.configFile()}, int8));
        QCOMPARE(training.code, 2);
        VERIFY_HAS(training.err, "cannot train");
    }
};

TRAINYARD_SUITE(ServeTest)

}

#include "serve_test.moc"

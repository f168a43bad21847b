#include "core/base/files.h"
#include "tests/support/http_client.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"

#include <QAbstractButton>
#include <QClipboard>
#include <QSlider>
#include <QSpinBox>
#include <QTcpServer>

namespace trainyard::tests {

class ServeWindowTest : public QObject {
    Q_OBJECT

    Sandbox m_sandbox;
    std::filesystem::path m_checkpoint;

    static void startServing(User& user, int port) {
        EVENTUALLY(user.find<QWidget>("serveModelButton").isEnabled());
        if (!user.find<QWidget>("servePanel").isVisible()) user.click("serveModelButton");
        user.find<QSpinBox>("servePort").setValue(port);
        user.click("toggleServer");
    }

private slots:
    void initTestCase() {
        const auto rows = m_sandbox.multiLabelFile(40).string();
        m_checkpoint = m_sandbox
                           .train("run", {"name=<b>tags", "task=multi_label", "data.label_separator=','",
                                          "data.train=" + rows, "data.valid=" + rows})
                           .best->folder;
    }

    void itServesWithThePagesThresholdUntilStopped() {
        User user(m_checkpoint);
        EVENTUALLY(user.text("figures").contains("f1"));
        QTest::keyClick(&user.find<QSlider>("threshold"), Qt::Key_Home);
        user.find<QAbstractButton>("serveInt8").setChecked(true);
        startServing(user, 0);
        EVENTUALLY(user.text("serveStatus").startsWith("Serving <b>tags at http://127.0.0.1:"));
        VERIFY_HAS(user.text("serveDetail"), "in float32, and");
        user.click("copy:curl");
        const auto url = QGuiApplication::clipboard()->text().section(' ', 1, 1);
        QVERIFY(url.endsWith("/predict"));
        const int port = portOfUrl(url.toStdString());
        const auto request = postRequest("/predict", R"({"inputs": ["any text"]})");
        QCOMPARE(HttpClient(port).ask(request).json()[0]["labels"].size(), 3U);
        EVENTUALLY(user.text("serveStatus").endsWith("1 answered"));

        QTest::keyClick(&user.find<QSlider>("threshold"), Qt::Key_End);
        EVENTUALLY(user.text("serveDetail").contains("another model or threshold"));
        user.willAnswer("Keep Serving");
        QVERIFY(!user.window.close());
        QCOMPARE(HttpClient(port).ask(request).json()[0]["labels"].size(), 3U);
        user.click("toggleServer");
        EVENTUALLY(user.text("serveStatus") == "The server has stopped. Requests answered: 2.");
        QCOMPARE(HttpClient(port).ask(request).status, 0);
    }

    void aPortInUseIsSaidAndAnotherWorks() {
        QTcpServer other;
        QVERIFY(other.listen(QHostAddress::LocalHost));
        User user(m_checkpoint);
        startServing(user, other.serverPort());
        EVENTUALLY(user.text("serveStatus").contains("another program is using it"));
        startServing(user, 0);
        EVENTUALLY(user.text("serveStatus").startsWith("Serving"));
    }
};

TRAINYARD_SUITE(ServeWindowTest)

}

#include "serve_window_test.moc"

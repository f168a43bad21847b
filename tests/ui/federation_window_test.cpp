#include "tests/support/process.h"
#include "tests/support/site_files.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"

#include <QDialog>
#include <QLineEdit>

namespace trainyard::tests {

class FederationWindowTest : public QObject {
    Q_OBJECT

private slots:
    void hostShowsSitesRoundsAndCurves() {
        const Sandbox sandbox;
        const auto address = freeAddress();
        User user(sandbox.write("host.yaml", "model: {base: scratch/tiny}\ntrain: {threads: 1}\n"));
        QVERIFY(!user.find<QWidget>("federation.address").isVisible());
        user.willDo([&](QDialog& dialog) {
            dialog.findChild<QLineEdit*>("credentialHosts")->setText("127.0.0.1");
            dialog.findChild<QLineEdit*>("credentialSites")->setText("a, b");
            dialog.accept();
        });
        user.trigger("makeCredentials");
        EVENTUALLY(user.find<QLineEdit>("federation.credentials").text() == "credentials/coordinator");
        user.type("federation.address", address.c_str());
        QTest::keyClick(&user.find<QWidget>("federation.address"), Qt::Key_Return);
        user.type("federation.rounds", "3");
        user.click("trainButton");
        const auto siteCommand = [&](const std::string& site, const char* lacking) {
            return Strings{siteFile(sandbox, site, lacking, address), "--output", sandbox / site, "--set",
                           "federation.credentials=" + (sandbox / "credentials" / site).string()};
        };
        BatchProcess first(siteCommand("a", "ferry"));
        BatchProcess second(siteCommand("b", "bus"));
        EVENTUALLY(user.sees("Finished") && user.rows("sites") == 2);
        VERIFY_HAS(user.text("statusDetail"), "round 3 of 3");
        QVERIFY(user.find<QWidget>("sites").isVisible() && user.cell("sites", 1, "Examples") == "36");
        const auto traces = user.find<ui::CurvePlot>("siteCurves").chart().traces;
        QVERIFY(traces.size() == 2 && traces[1].label == "b" && traces[1].series->values.size() == 3);
        QVERIFY(first.finish().code == 0 && second.finish().code == 0);
    }

    void windowJoins() {
        const Sandbox sandbox;
        const auto address = freeAddress();
        BatchProcess host({"coordinate", sandbox.write("host.yaml", "model: {base: scratch/tiny}\n"), "--output",
                           sandbox / "host", "--set", "federation={sites: 1, rounds: 2, address: '" + address + "'}"});
        const User user(sandbox.configFile());
        user.trigger("joinFederation");
        QVERIFY(user.find<QWidget>("federation.id").isVisible() &&
                !user.find<QWidget>("federation.rounds").isVisible());
        user.type("federation.address", address.c_str());
        user.click("trainButton");
        EVENTUALLY(user.sees("Finished") && user.stepsDrawn() == 20 && user.cell("sites", 0, "Round") == "2");
        QCOMPARE(host.finish().code, 0);
    }

    void windowStartsLocalRanks() {
        const Sandbox sandbox;
        sandbox.configFile();
        const User user(sandbox.write("ranks.yaml", "data: {train: train.csv}\nmodel: {base: scratch/tiny}\n"
                                                    "train: {processes: 2, batch_size: 4, epochs: 100000}\n"));
        user.click("trainButton");
        EVENTUALLY(user.stepsDrawn() > 0);
        user.click("stopButton");
        EVENTUALLY(user.sees("Stopped"));
        QCOMPARE(listRuns(sandbox / "runs").at(0).info.settings.at("train.processes"), "2");
    }
};

TRAINYARD_SUITE(FederationWindowTest)

}

#include "federation_window_test.moc"

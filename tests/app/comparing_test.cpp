#include "core/base/files.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

namespace trainyard::tests {

class ComparingTest : public QObject {
    Q_OBJECT

private slots:
    void compareGivesTheDifferenceAndTheChangedRows() {
        const Sandbox sandbox;
        const auto poor = sandbox.train("poor", {"optimizer.lr=1e-9", "train.epochs=1"}).folder.string();
        const auto good = sandbox.train("good", {"train.epochs=8"}).folder.string();
        const auto data =
            sandbox.write("new.csv", "text,label\n=road wheels,bus\n=rails wire\x1b[2J,tram\n=water deck,ferry\n");
        const auto changed = sandbox / "changed.csv";
        const auto json = batch({"compare", poor, good, "--json"}).json();
        QCOMPARE(json["metric"], Json("accuracy"));
        QCOMPARE(json["winner"], Json("second"));
        QCOMPARE(json["data_differs"], Json(false));
        QVERIFY(json["interval"][0] > 0 && json["interval"][0] < json["difference"] &&
                json["difference"] < json["interval"][1]);
        QCOMPARE(json["changed"], Json(json["changed_rows"].size()));
        QCOMPARE(json["changed_rows"][0]["second"], json["changed_rows"][0]["true"]);

        const auto text = batch({"compare", poor, good, "--data", data, "--metric", "f1_macro", "--output", changed});
        QCOMPARE(text.code, 0);
        VERIFY_HAS(text.out, "Neither is clearly better: f1_macro");
        QVERIFY(!text.out.contains('\x1b'));
        const auto lines = split(readFile(changed), "\n");
        QCOMPARE(trimmed(lines.at(0)), "line,text,true,first,second,outcome");
        VERIFY_HAS(lines.at(1).c_str(), "'=");

        QCOMPARE(batch({"compare", poor, good, "--data", data, "--output", data}).code, 2);
        const auto trained = readFile(sandbox / "train.csv");
        VERIFY_HAS(batch({"compare", poor, good, "--output", sandbox / "train.csv"}).err, "would overwrite the data");
        QCOMPARE(readFile(sandbox / "train.csv"), trained);
        QCOMPARE(batch({"compare", poor, sandbox / "absent"}).code, 2);
    }

    void crossvalGivesEachFoldAndTheirMean() {
        const Sandbox sandbox;
        const auto outcome = batch({"crossval", sandbox.configFile(), "--folds", "2", "--set", "train.epochs=1",
                                    "--output", sandbox / "runs", "--json"});
        QCOMPARE(outcome.code, 0);
        VERIFY_HAS(outcome.err, "valid.csv is not used");
        const auto json = outcome.json();
        QCOMPARE(json["folds"].size(), 2U);
        const double first = json["folds"][0]["metrics"]["valid_loss"];
        const double second = json["folds"][1]["metrics"]["valid_loss"];
        QVERIFY(first != second);
        VERIFY_NEAR(json["mean"]["valid_loss"].get<double>(), (first + second) / 2, 1e-9);
        VERIFY_NEAR(json["deviation"]["valid_loss"].get<double>(), std::fabs(first - second) / std::sqrt(2), 1e-9);
        const auto scored = batch({"evaluate", json["folds"][1]["run"], "--json"}).json();
        QCOMPARE(scored["rows"], Json(20));
        VERIFY_NEAR(scored["metrics"]["loss"].get<double>(), second, 1e-5);

        // Two folds have no held-out row in common.
        VERIFY_HAS(batch({"compare", json["folds"][0]["run"], json["folds"][1]["run"]}).err, "neither has seen");
        QCOMPARE(batch({"crossval", sandbox.configFile(), "--folds", "1"}).code, 2);
    }

    void aSweepOverSeedsGivesAMeanForEachSetting() {
        const Sandbox sandbox;
        const auto json =
            batch({"sweep", sandbox.configFile(), "--vary", "seed=1,2", "--vary", "optimizer.lr=1e-9,1e-3", "--set",
                   "train.epochs=2", "--output", sandbox / "runs", "--json"})
                .json()["sweeps"][0];
        QCOMPARE(json["repeats"].size(), 2U);
        const auto& best = json["repeats"][0];
        QCOMPARE(best["name"], Json("config lr=1e-3"));
        double sum = 0;
        for (const auto& run : best["runs"]) sum += summarizeRun(run.get<std::string>()).best->value.value();
        VERIFY_NEAR(best["mean"]["valid_loss"].get<double>(), sum / 2, 1e-6);
        VERIFY_HAS(batch({"sweep", sandbox / "runs"}).out, "2 seeds");
    }
};

TRAINYARD_SUITE(ComparingTest)

}

#include "comparing_test.moc"

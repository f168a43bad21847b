#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/config/example.h"
#include "core/predict/loaded_model.h"
#include "core/store/comparison.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"
#include "ui/plots/score_plot.h"

#include <QLineEdit>
#include <QSlider>

namespace trainyard::tests {

namespace fs = std::filesystem;

class WorkspaceTest : public QObject {
    Q_OBJECT

private slots:
    void fromADataFileToAnExportedWinner() {
        const Sandbox sandbox;
        User user;
        user.willChoose(unpackExample().parent_path() / "train.csv");
        user.click("openData");
        EVENTUALLY(user.isOn("experiment"));
        user.type("model.base", "scratch/tiny");
        user.willDo(
            [](QDialog& dialog) { QTest::keyClicks(dialog.findChild<QLineEdit*>("values0"), "1e-7, 1e-3, 1e-5\r"); });
        user.click("sweepButton");
        for (const int started : {2, 3}) EVENTUALLY(user.rows("sweep") >= started);  // each run gets the whole wait
        EVENTUALLY(user.rows("sweep") == 3 && user.rows("queue") == 0 && !user.isTraining());
        QCOMPARE(user.cell("sweep", 0, "optimizer.lr"), "0.001");
        QCOMPARE(user.cell("sweep", 2, "optimizer.lr"), "1.0e-07");
        const auto scores = user.find<ui::ScorePlot>("scorePlot").chart();
        QVERIFY(scores.logarithmic && scores.points.size() == 3 && scores.points[0].position == 1e-3);

        user.click("compareButton");
        EVENTUALLY(user.chart("loss", "comparedCurves").traces.size() == 6);
        QCOMPARE(user.rows("differences"), 1);
        QCOMPARE(user.cell("differences", 0, "Setting"), "optimizer.lr");

        user.goTo("queue");
        user.selectRow("sweep", 0);
        user.click("inspectBestButton");
        EVENTUALLY(user.rows("pairs") > 0 && user.rows("cellRows") > 0);
        QCOMPARE(user.cell("pairs", 0, "Rows").toInt(), user.rows("cellRows"));
        QCOMPARE(user.find<QTableView>("confusion").currentIndex().data().toInt(), user.rows("cellRows"));
        const auto workspace = homeFolder() / "Trainyard/runs";
        const auto winner = rankedRuns(listRuns(workspace)).at(0);
        // All 600 rows are cross-validated.
        QCOMPARE(user.rows("mistakes"),
                 qRound(600 * (1 - valueOf(winner.best->metrics, "valid_accuracy").value_or(1))));

        user.goTo("queue");
        user.selectRow("sweep", 1);
        user.selectRow("sweep", 2, Qt::ShiftModifier);
        user.willAnswer("Move to Trash");
        user.click("deleteRunsButton");
        EVENTUALLY(user.rows("sweep") == 1);
        QCOMPARE(listRuns(userDataFolder() / "Trash/files").size(), 2U);
        user.selectRow("sweep", 0);
        user.willExportAs("wholeModel", sandbox / "winner");
        user.click("exportBestButton");
        EVENTUALLY(user.text("exportHeadline") == "Wrote winner");
        QCOMPARE(readFile(sandbox / "winner/model.safetensors"), readFile(winner.best->folder / "model.safetensors"));
    }

    void runsAreNamedFilteredSortedAndGrouped() {
        const Sandbox sandbox;
        for (const std::string seed : {"10", "9"}) sandbox.train("runs/" + seed, {"seed=" + seed, "train.epochs=1"});
        User user(sandbox / "runs");
        EVENTUALLY(user.rows("runs") == 2);
        auto& table = user.find<QTableView>("runs");
        table.sortByColumn(table.model()->columnCount() - 1, Qt::DescendingOrder);
        QCOMPARE(user.cell("runs", 0, "seed"), "10");
        user.selectRow("runs", 1);
        user.willDo([](QDialog& dialog) {
            dialog.findChild<QLineEdit*>("runName")->setText("<i>mine</i>");
            QTest::keyClicks(dialog.findChild<QLineEdit*>("runTags"), "keep, small\r");
        });
        table.findChild<QAction*>("notes")->trigger();
        EVENTUALLY(user.cell("runs", 1, "Name") == "<i>mine</i>");
        QCOMPARE(readRunNotes(sandbox / "runs/9").tags, Strings({"keep", "small"}));

        table.selectAll();
        EVENTUALLY(user.chart("loss", "comparedCurves").traces.size() == 4);
        QTest::keyClick(&user.find<QWidget>("groupSeeds"), Qt::Key_Space);
        const auto grouped = user.chart("loss", "comparedCurves").traces;
        QVERIFY(grouped.size() == 2 && grouped[0].band);
        QCOMPARE(grouped[0].series->values[0],
                 (stepsOf(sandbox / "runs/9")[0].loss + stepsOf(sandbox / "runs/10")[0].loss) / 2);

        user.type("filter", "SMALL finished");
        QCOMPARE(user.rows("runs"), 1);
        user.type("filter", "nothing");
        QCOMPARE(user.text("runsEmpty"), "Nothing matches the filter.");
    }

    void queueSurvivesARestartAndAFailure() {
        const Sandbox sandbox;
        RunQueue queue(sandbox / "runs");
        queue.add(sandbox.config({"name=broken", "data.text=absent"}));
        queue.add(sandbox.config({"name=sound"}));
        const User user(sandbox / "runs");
        EVENTUALLY(user.banner().contains("waiting in the queue"));
        user.goTo("queue");
        user.click("startQueueButton");
        EVENTUALLY(user.rows("queue") == 1 && !user.isTraining());
        VERIFY_HAS(user.cell("queue", 0, "Progress"), "absent");
        QCOMPARE(listRuns(sandbox / "runs").at(0).info.status, RunStatus::Finished);
    }

    void thresholdMovesScoresPredictionsAndExport() {
        const Sandbox sandbox;
        const auto run = sandbox.train("run", {"task=multi_label", "data.label_separator=;", "train.epochs=6"});
        User user(run.best->folder);
        EVENTUALLY(user.text("figures").startsWith("12 rows  ·  f1_macro"));
        QTest::keyClick(&user.find<QSlider>("threshold"), Qt::Key_End);
        EVENTUALLY(user.rows("mistakes") == 12 && user.cell("mistakes", 0, "Confidence") == ui::numberCell(NAN).text);
        QTest::keyClick(&user.find<QSlider>("threshold"), Qt::Key_Home);
        // With every label predicted, one in three is right.
        EVENTUALLY(user.text("figures").endsWith("precision_micro 0.3333  ·  recall_micro 1.0000"));
        user.willChoose(sandbox / "valid.csv");
        user.click("predictFileButton");
        EVENTUALLY(user.rows("predictionPreview") == 12);
        user.willChoose(sandbox / "out.csv");
        user.click("savePredictions");
        EVENTUALLY(user.banner().startsWith("Wrote"));
        const auto lines = split(trimmed(readFile(sandbox / "out.csv")), "\n");
        QVERIFY(lines.size() == 13 && split(lines[1], ",").size() == 2 + 3 + 2);
        user.willExportAs("wholeModel", sandbox / "model");
        user.click("exportModelButton");
        EVENTUALLY(fs::exists(sandbox / "model"));
        QCOMPARE(LoadedModel(sandbox / "model").threshold(), 0.0);
    }
};

TRAINYARD_SUITE(WorkspaceTest)

}

#include "workspace_test.moc"

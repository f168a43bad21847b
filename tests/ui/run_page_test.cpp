#include "core/base/files.h"
#include "core/base/platform.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"
#include "ui/pages/shared/dashboard.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QPlainTextEdit>

namespace trainyard::tests {

class RunPageTest : public QObject {
    Q_OBJECT

private slots:
    void fromTheStartPageToATriedModel() {
        User user;
        user.click("example");
        EVENTUALLY(user.find<QLineEdit>("model.base").text() == "scratch/tiny");
        user.type("train.epochs", "8");
        user.find<QCheckBox>("showAll").click();
        user.type("checkpoint.topk", "2");
        user.click("trainButton");
        EVENTUALLY(user.sees("Finished") && user.rows("checkpoints") == 3);
        QCOMPARE(user.stepsDrawn(), 8 * 32);
        QCOMPARE(user.chart("lr").traces.at(0).series->values.size(), 8U * 32);
        QCOMPARE(user.chart("f1_macro").traces.at(1).series->values.size(), 8U);
        QCOMPARE(user.chart("loss").markers.size(), 3U);
        VERIFY_HAS(user.find<QPlainTextEdit>("log").toPlainText(), "Epoch 8/8");
        const auto run = listRuns(homeFolder() / "Trainyard/runs").at(0).folder;
        const auto onDisk = listCheckpoints(run);
        QCOMPARE(user.cell("checkpoints", 2, "Step"), "256");
        QCOMPARE(user.cell("checkpoints", 0, "Rank"), "1");
        QCOMPARE(user.cell("checkpoints", 0, "Checkpoint").toStdString(), onDisk[0].name);
        QCOMPARE(user.cell("checkpoints", 0, "valid_f1_macro"),
                 QLocale().toString(onDisk[0].value.value_or(0), 'f', 4));

        user.click("loadButton");
        EVENTUALLY(user.text("loadedCheckpoint").toStdString() == onDisk[0].name);
        user.openTab("analysisTabs", "Try It");
        user.type("tryText", "I forgot my password and my account is locked");
        QTest::keyClick(&user.find<QComboBox>("otherModel"), Qt::Key_Down);
        EVENTUALLY(user.text("answer") == "account" && user.text("otherAnswer") == "account");

        user.goTo("run");
        user.willAnswer("Keep");
        user.click("deleteButton");
        VERIFY_HAS(user.question, "loses its best checkpoint");
        user.selectRow("checkpoints", 1);
        user.selectRow("checkpoints", 2, Qt::ControlModifier);
        user.willAnswer("Delete");
        user.click("deleteButton");
        VERIFY_HAS(
            user.question,
            QString("This frees %1 MB").arg(static_cast<double>(onDisk[1].bytes + onDisk[2].bytes) / 1e6, 0, 'f', 1));
        EVENTUALLY(user.rows("checkpoints") == 1);
        EVENTUALLY(namesIn(run / "checkpoints") == std::set<std::string>{onDisk[0].name});

        const User returning;
        EVENTUALLY(returning.cell("recent", 0, "Kind") == "Finished");
        returning.selectRow("recent", 0);
        QTest::keyClick(&returning.find<QWidget>("recent"), Qt::Key_Return);
        EVENTUALLY(returning.sees("Finished") && returning.stepsDrawn() == 256 && returning.rows("checkpoints") == 1);
    }

    void pauseSaveStopResumeAndClose() {
        const Sandbox sandbox;
        User user(sandbox.write(
            "long.yaml", replaced(readFile(sandbox.configFile(40'000)), "batch_size", "epochs: 9999, batch_size")));
        user.click("trainButton");
        EVENTUALLY(user.stepsDrawn() > 0);
        VERIFY_HAS(user.text("statusDetail"), " left");
        user.click("pauseButton");
        user.click("saveNowButton");
        EVENTUALLY(user.cell("checkpoints", 0, "Kind") == "manual" && user.text("status") == "Paused");
        const auto run = listRuns(sandbox / "runs").at(0).folder;
        const auto pausedAt = listCheckpoints(run).at(0).step;
        QTest::qWait(300);
        QCOMPARE(latestStep(run).value_or(StepEvent()).step, pausedAt);
        user.click("pauseButton");
        EVENTUALLY(user.stepsDrawn() > pausedAt);

        user.click("stopButton");
        EVENTUALLY(user.sees("Stopped"));
        const auto stoppedAt = readRunInfo(run).steps;
        QCOMPARE(user.stepsDrawn(), stoppedAt);
        user.click("resumeButton");
        EVENTUALLY(user.stepsDrawn() > stoppedAt);
        user.willAnswer("Keep Training");
        QVERIFY(!user.window.close());
        VERIFY_HAS(user.question, "Stop training and quit?");
        user.willAnswer("Stop and Quit");
        user.window.close();
        EVENTUALLY(!user.window.isVisible());
        const auto closed = readRunInfo(run);
        QCOMPARE(closed.status, RunStatus::Stopped);
        QCOMPARE(readCheckpointInfo(run / "checkpoints/last").step, closed.steps);
        QCOMPARE(std::ssize(stepsOf(run)), closed.steps);
    }

    void followsARunThatBatchIsWriting() {
        const Sandbox sandbox;
        sandbox.train("runs/earlier");
        const User user(sandbox / "runs");
        EVENTUALLY(user.rows("runs") == 1);
        BatchProcess process(
            {sandbox.configFile(4000), "--set", "train.epochs=9999", "--output", sandbox / "runs/live"});
        EVENTUALLY(user.cell("runs", 0, "Status") == "Training");
        QCOMPARE(user.cell("runs", 0, "train.epochs"), "9999");
        user.selectRow("runs", 0);
        QVERIFY(!user.find<QWidget>("deleteRunsButton").isEnabled());
        user.click("openRunButton");
        EVENTUALLY(user.sees("Training") && user.stepsDrawn() > 0);
        const auto drawn = user.stepsDrawn();
        EVENTUALLY(user.stepsDrawn() > drawn);
        QVERIFY(!user.find<QWidget>("resumeButton").isEnabled());
        process.kill();
        process.finish();
        EVENTUALLY(user.sees("Interrupted") && user.find<QWidget>("resumeButton").isEnabled());
    }

    void plotsZoomTogetherAndExport() {
        const Sandbox sandbox;
        User user(sandbox.train("run").folder);
        EVENTUALLY(user.stepsDrawn() == 30);
        const auto& dashboard = user.find<ui::Dashboard>("runCurves");
        QTest::keyClick(dashboard.plotOf("loss"), Qt::Key_Plus);
        VERIFY_NEAR(dashboard.plotOf("lr")->view().to - dashboard.plotOf("lr")->view().from, 15, 0.5);
        QTest::keyClick(&user.find<QComboBox>("axis"), Qt::Key_Down);
        VERIFY_NEAR(dashboard.plotOf("lr")->view().to, 3, 0.1);
        for (const auto& [name, start] :
             {std::pair("c.png", "\x89PNG"), {"c.pdf", "%PDF"}, {"c.csv", "run,step,epoch"}}) {
            user.willChoose(sandbox / name);
            user.click("exportCurvesButton");
            EVENTUALLY(user.banner().startsWith("Wrote"));
            QVERIFY(readFile(sandbox / name).starts_with(start));
        }
        user.willChoose(sandbox / "c.tensorboard");
        user.click("exportCurvesButton");
        EVENTUALLY(user.banner().endsWith("c.tensorboard"));
        QVERIFY(namesIn(sandbox / "c.tensorboard").begin()->starts_with("events.out.tfevents."));
    }

    void checkpointsAreRankedAgainPinnedAndStartedFrom() {
        const Sandbox sandbox;
        const auto run = sandbox.train("run", {"checkpoint.larger_better=true"}).folder;  // ranks the worst loss first
        User user(run);
        EVENTUALLY(user.sees("Finished") && user.cell("checkpoints", 0, "Step") == "10");
        user.trigger("pin");
        EVENTUALLY(user.cell("checkpoints", 0, "Kind") == "top-k, pinned");
        auto& rankBy = user.find<QComboBox>("rankBy");
        QTest::keyClicks(&rankBy, "loss");
        QCOMPARE(user.cell("checkpoints", 0, "Step"), "30");
        user.trigger("startFrom");
        EVENTUALLY(user.isOn("experiment"));
        VERIFY_HAS(user.find<QLineEdit>("model.base").text(), "checkpoints/");
    }

    void anotherProgramsCheckpointsAreReadOnly() {
        const Sandbox sandbox;
        for (const std::string name : {"epoch_0-batch_4-acc_0.6", "epoch_1-batch_4-acc_0.8", "last"})
            sandbox.write("theirs/" + name + "/weights", "w");
        const User user(sandbox / "theirs");
        EVENTUALLY(user.rows("checkpoints") == 3);
        QCOMPARE(user.cell("checkpoints", 0, "acc"), "0.8000");
        QVERIFY(!user.find<QWidget>("deleteButton").isEnabled());
    }
};

TRAINYARD_SUITE(RunPageTest)

}

#include "run_page_test.moc"

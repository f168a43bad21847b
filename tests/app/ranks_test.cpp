#include "core/base/files.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <csignal>
#include <fstream>

namespace trainyard::tests {
namespace {

namespace fs = std::filesystem;

// Adam's usual epsilon would blow the rounding of a zero gradient up to a whole step.
Strings training(const fs::path& config, const fs::path& run, const Strings& assignments) {
    Strings arguments{config, "--output", run, "--json", "--set", "optimizer.epsilon=1e-4"};
    for (const auto& assignment : assignments) arguments.insert(arguments.end(), {"--set", assignment});
    return arguments;
}

std::vector<pid_t> childrenOf(qint64 process) {
    std::vector<pid_t> children;
    for (const auto& thread : fs::directory_iterator(std::format("/proc/{}/task", process))) {
        std::ifstream list(thread.path() / "children");
        for (pid_t child = 0; list >> child;) children.push_back(child);
    }
    return children;
}

void compareRuns(const fs::path& run, const fs::path& alone) {
    VERIFY_NEAR(weightDistance(run / "checkpoints/last", alone / "checkpoints/last"), 0, 2e-5);
    QCOMPARE(stepsOf(run).size(), stepsOf(alone).size());
    for (const auto& [name, value] : readRunInfo(alone).metrics)
        if (name.ends_with("loss") || name.ends_with("accuracy") || name.ends_with("rouge1"))
            VERIFY_NEAR(valueOf(readRunInfo(run).metrics, name).value_or(NAN), value, 1e-4);
}

}

class RanksTest : public QObject {
    Q_OBJECT

private slots:
    // 43 rows in batches of 6 leave one, so two of the three ranks get none.
    void ranksMatchOneProcess_data() {
        QTest::addColumn<int>("validationRows");
        QTest::addColumn<QString>("setting");
        QTest::newRow("seven to validate") << 7 << "train.class_weights=[1,2,5]";
        QTest::newRow("fewer than ranks") << 2 << "train={gradient_accumulation_steps: 3, eval_every_n_batches: 2}";
        QTest::newRow("stopping early") << 7 << "early_stopping={monitor: valid_loss, min_delta: 9, patience: 1}";
    }

    void ranksMatchOneProcess() {
        QFETCH(int, validationRows);
        QFETCH(QString, setting);
        const Sandbox sandbox;
        const auto config = sandbox.configFile(43);
        auto lines = split(readFile(sandbox / "valid.csv"), "\n");
        lines.resize(1 + validationRows);
        const auto test = "data.test=" + sandbox.write("valid.csv", join(lines, "\n")).string();
        const auto own = setting.toStdString();
        QCOMPARE(batch(training(config, sandbox / "one", {own, test, "train.batch_size=6"})).code, 0);
        const auto outcome =
            BatchProcess(3, training(config, sandbox / "three",
                                     {own, test, "train.batch_size=2", "checkpoint.process_exclusion=true"}))
                .finish();
        QVERIFY2(outcome.code == 0 && outcome.json()["status"] == "finished", qPrintable(outcome.err));
        compareRuns(sandbox / "three", sandbox / "one");
        QVERIFY(readJsonObject(sandbox / "three/test_report.json")["rows"] == validationRows);
    }

    void localRanksLearnToWriteAsOneProcess() {
        const Sandbox sandbox;
        const auto config = sandbox.pairsConfigFile();
        QCOMPARE(batch(training(config, sandbox / "one", {"train.batch_size=6"})).code, 0);
        const auto outcome = batch(training(config, sandbox / "two", {"train.processes=2"}));
        QVERIFY2(outcome.code == 0, qPrintable(outcome.err));
        compareRuns(sandbox / "two", sandbox / "one");
    }

    void killedRankEndsTheJobWhichResumesWithAnotherNumber() {
        const Sandbox sandbox;
        const auto config = sandbox.configFile();
        QCOMPARE(batch(training(config, sandbox / "one", {"train={epochs: 40, batch_size: 8}"})).code, 0);
        BatchProcess job(training(config, sandbox / "run", {"train={epochs: 40, processes: 2}"}));
        QVERIFY(job.waitForText("Epoch 3/"));
        kill(childrenOf(childrenOf(job.processId()).at(0)).at(1), SIGKILL);
        const auto killed = job.finish();
        QCOMPARE(killed.code, 1);
        VERIFY_HAS(killed.err, "To go on: trainyard --batch resume");
        QVERIFY(readRunInfo(sandbox / "run").status != RunStatus::Finished);
        const auto resumed = BatchProcess(3, {"resume", sandbox / "run"}).finish();
        QVERIFY2(resumed.code == 0, qPrintable(resumed.err));
        compareRuns(sandbox / "run", sandbox / "one");
    }

    void stopEndsAllRanksTogether() {
        const Sandbox sandbox;
        BatchProcess job(training(sandbox.configFile(), sandbox / "run", {"train={epochs: 100000, processes: 2}"}));
        QVERIFY(job.waitForText("Epoch 1/"));
        job.terminate();
        const auto outcome = job.finish();
        QCOMPARE(outcome.code, 130);
        QVERIFY(outcome.json()["steps"] == readCheckpointInfo(sandbox / "run/checkpoints/last").step);
    }

    void mistakeIsToldOnceAndHangsNoRank() {
        const Sandbox sandbox;
        const auto outcome =
            BatchProcess(2, training(sandbox.configFile(), sandbox / "run", {"data.text=missing"})).finish();
        QCOMPARE(outcome.code, 2);
        QCOMPARE(outcome.err.count("has no column"), 1);
        QVERIFY(
            batch({"check", sandbox / "config.yaml", "--set", "train.processes=2", "--json"}).json()["total_steps"] ==
            15);
    }
};

TRAINYARD_SUITE(RanksTest)

}

#include "ranks_test.moc"

#include "core/base/files.h"
#include "core/formats/safetensors.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <QElapsedTimer>
#include <QThread>

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <random>

namespace trainyard::tests {
namespace {

namespace fs = std::filesystem;

Strings trainingArguments(const Sandbox& sandbox, const std::string& run, const std::string& checkpoint = "{}",
                          int epochs = 3) {
    return {sandbox.configFile(),
            "--output",
            sandbox / run,
            "--json",
            "--set",
            "checkpoint=" + checkpoint,
            "--set",
            std::format("train={{epochs: {}, gradient_accumulation_steps: 3, eval_every_n_batches: 4}}", epochs)};
}

bool everyCheckpointIsWhole(const fs::path& run) {
    Strings problems;
    for (const auto& checkpoint : listCheckpoints(run, &problems))
        for (const auto& file : namesIn(checkpoint.folder))
            if (file.ends_with(".safetensors") && readSafetensors(checkpoint.folder / file).empty()) return false;
    return problems.empty();
}

bool hasHalfWrittenCheckpoint(const fs::path& run) {
    return fs::exists(run / "checkpoints") &&
           std::ranges::any_of(namesIn(run / "checkpoints"),
                               [](const std::string& name) { return name.starts_with('.'); });
}

}

class FaultTest : public QObject {
    Q_OBJECT

private slots:
    // TRAINYARD_KILLS sets the number of kills.
    void killedRunsEndAsUnbrokenOnes_data() {
        QTest::addColumn<QString>("policy");
        QTest::newRow("only last resumes") << "{topk: 2, every_n_batches: 2, max: 2}";
        QTest::newRow("all resume") << "{topk: 2, every_n_batches: 1, every_n_epochs: 1, max: 2, model_only: false}";
    }
    void killedRunsEndAsUnbrokenOnes() {
        QFETCH(QString, policy);
        const int wanted = std::max(10, qEnvironmentVariableIntValue("TRAINYARD_KILLS")) / 2;
        const Sandbox sandbox;
        BatchProcess unbroken(trainingArguments(sandbox, "unbroken", policy.toStdString()));
        QVERIFY(unbroken.waitForText("Run folder"));
        QElapsedTimer duration;
        duration.start();
        QCOMPARE(unbroken.finish().code, 0);
        const auto span = duration.nsecsElapsed() * 2 / 3;

        std::mt19937_64 random(policy.size());
        int kills = 0;
        int killsWhileSaving = 0;
        int runs = 0;
        for (; kills < wanted; ++runs) {
            const auto name = std::to_string(runs);
            const auto run = sandbox / name;
            for (int code = -1; code != 0;) {
                BatchProcess process(isRunFolder(run) ? Strings{"resume", run}
                                                      : trainingArguments(sandbox, name, policy.toStdString()));
                if (kills < wanted && process.waitForText("Run folder")) {
                    QThread::usleep(random() % span / 1000);
                    process.kill();
                }
                const auto outcome = process.finish();
                code = outcome.code;
                QVERIFY2(code == 0 || (code == -1 && kills < wanted), qPrintable(outcome.err));
                QVERIFY(everyCheckpointIsWhole(run));
                if (readRunInfo(run).status == RunStatus::Finished) continue;
                QCOMPARE(readRunInfo(run).status, RunStatus::Interrupted);
                ++kills;
                killsWhileSaving += hasHalfWrittenCheckpoint(run) ? 1 : 0;
            }
            QCOMPARE(traceOf(run), traceOf(sandbox / "unbroken"));
        }
        qInfo("%d kills over %d runs, %d of them during a save or a deletion", kills, runs, killsWhileSaving);
    }

    void signalSavesLastAndStops_data() {
        QTest::addColumn<int>("signal");
        QTest::newRow("SIGINT") << SIGINT;
        QTest::newRow("SIGTERM") << SIGTERM;
    }
    void signalSavesLastAndStops() {
        QFETCH(int, signal);
        const Sandbox sandbox;
        BatchProcess process(trainingArguments(sandbox, "run", "{last: false}", 100'000));
        QVERIFY(process.waitForText("Epoch 1/"));
        const auto second = batch({"resume", sandbox / "run"});
        QCOMPARE(second.code, 2);
        VERIFY_HAS(second.err, "Another Trainyard is writing");
        QVERIFY(batch({"runs", sandbox / "", "--json"}).json()[0]["status"] == "running");

        kill(static_cast<pid_t>(process.processId()), signal);
        const auto outcome = process.finish();
        QCOMPARE(outcome.code, 130);
        QVERIFY(outcome.json()["status"] == "stopped");
        QVERIFY(outcome.json()["steps"] == readCheckpointInfo(sandbox / "run/checkpoints/last").step);
    }

    void failedWriteLosesNothing_data() {
        QTest::addColumn<bool>("full");
        QTest::addColumn<QString>("expected");
        QTest::newRow("no room") << true << "model.safetensors: Could not write: File too large";
        QTest::newRow("read-only folder") << false << "Permission denied";
    }
    void failedWriteLosesNothing() {
        QFETCH(bool, full);
        QFETCH(QString, expected);
        const Sandbox sandbox;
        const auto unbroken = traceOf(sandbox.train("unbroken").folder);
        const auto run = sandbox.train("run", {}, stoppingAfter(13)).folder;
        const auto before = namesIn(run / "checkpoints");
        if (!full) fs::permissions(run / "checkpoints", fs::perms::owner_write, fs::perm_options::remove);
        const auto outcome = BatchProcess({"resume", run}, [full] {
                                 // A size limit fails a write halfway, as a full disk does, and needs no mount.
                                 const rlimit limit{200'000, 200'000};
                                 if (full) setrlimit(RLIMIT_FSIZE, &limit);
                                 prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);  // or root could write anyway
                             }).finish();
        fs::permissions(run / "checkpoints", fs::perms::owner_write, fs::perm_options::add);
        QCOMPARE(outcome.code, 1);
        VERIFY_HAS(outcome.err, expected);
        QCOMPARE(namesIn(run / "checkpoints"), before);
        QVERIFY(everyCheckpointIsWhole(run));
        QCOMPARE(batch({"resume", run}).code, 0);
        QCOMPARE(traceOf(run), unbroken);
    }
};

TRAINYARD_SUITE(FaultTest)

}

#include "fault_test.moc"

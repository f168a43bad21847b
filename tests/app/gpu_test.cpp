// Whole runs on the simulated GPU of tests/backend, which ctest preloads for this suite.
#include "core/backend/device.h"
#include "core/base/files.h"
#include "core/cluster/announcement.h"
#include "core/config/config_file.h"
#include "core/config/example.h"
#include "core/session/ranks.h"
#include "tests/backend/simulated_nccl.h"
#include "tests/backend/thread_group.h"
#include "tests/support/onlooker.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <QRegularExpression>

namespace trainyard::tests {

class GpuTest : public QObject {
    Q_OBJECT

    const Strings m_settings{"train.epochs=2", "train.gradient_accumulation_steps=2", "checkpoint.every_n_steps=4"};

    static void trainWithRanks(int ranks, const NewRun& run, RunHooks hooks) {
        ThreadGroup::run(ranks, [&](Group& group) {
            if (group.leads()) {
                hooks.group = &group;
                trainyard::train(run, hooks);
                dismissRanks(group, 1);
            } else {
                followLeader(group);
            }
            return 0;
        });
    }

    // Ranks that are threads share one random generator, so they go without dropout.
    void train(const Sandbox& sandbox, const std::string& run, int ranks, const RunHooks& hooks) const {
        auto settings = m_settings;
        if (ranks > 1) settings.insert(settings.end(), {"model.dropout=0", "train.batch_size=2"});
        trainWithRanks(ranks, {sandbox.config(settings), sandbox / run}, hooks);
    }

    static void addRanks() {
        QTest::addColumn<int>("ranks");
        QTest::newRow("one process") << 1;
        QTest::newRow("two ranks") << 2;
    }

private slots:
    void initTestCase() {
        if (!builtWithCuda()) QFAIL("Run this suite through ctest, which preloads the simulated GPU");
        if (cudaDeviceCount() == 0) QSKIP("This LibTorch has CUDA, so no GPU is simulated, and there is no real one");
        simulateNccl();
    }

    void everyExampleTrainsInBfloat16AndIsScored_data() {
        QTest::addColumn<QString>("example");
        for (const auto& name : exampleNames()) QTest::newRow(name.c_str()) << QString::fromStdString(name);
    }

    void everyExampleTrainsInBfloat16AndIsScored() {
        QFETCH(QString, example);
        const Sandbox sandbox;
        const auto trained = batch({example.toStdString(), "--output", sandbox / "run", "--set", "train.max_steps=3",
                                    "--set", "generation.max_new_tokens=3"});
        QVERIFY2(trained.code == 0, qPrintable(trained.err));
        const auto settings = QString::fromStdString(readFile(sandbox / "run/config.yaml"));
        VERIFY_HAS(settings, "device: \"cuda:0\"");
        VERIFY_HAS(settings, "precision: bf16");
        for (const std::string precision : {"bf16", "fp32"}) {
            const auto outcome = batch({"evaluate", sandbox / "run", "--set", "train.precision=" + precision});
            QVERIFY2(outcome.code == 0, qPrintable(outcome.err));
        }
    }

    void startingTheNextBatchEarlyChangesNothing_data() { addRanks(); }

    void startingTheNextBatchEarlyChangesNothing() {
        QFETCH(int, ranks);
        const Sandbox sandbox;
        std::string ahead;
        std::string waiting;
        train(sandbox, "ahead", ranks, notingBatchesAhead(ahead, false));
        train(sandbox, "waiting", ranks, notingBatchesAhead(waiting, true));
        // An epoch has ten batches. Saves follow updates 4 and 8, which are batches 8 and 16.
        QCOMPARE(ahead, "yyyyyyy-y-yyyyy-yyy-");
        QCOMPARE(waiting, std::string(20, '-'));
        QCOMPARE(traceOf(sandbox / "ahead"), traceOf(sandbox / "waiting"));
    }

    void ranksStopBetweenUpdatesThoughTheyRunAhead() {
        const Sandbox sandbox;
        std::stop_source stop;
        const auto giveOrder = [&](Trainer& trainer) {
            if (trainer.batchesTrained() == 2) stop.request_stop();
        };
        train(sandbox, "run", 2,
              {.watcher = {.stop = stop.get_token()}, .callbacks = {std::make_shared<Onlooker>(giveOrder)}});
        // The third batch had been started, and the fourth completes its update.
        QCOMPARE(readRunInfo(sandbox / "run").status, RunStatus::Stopped);
        QCOMPARE(readRunInfo(sandbox / "run").steps, 2);
    }

    void foldsOfRanksScoreAsThoseOfOneProcess() {
        const Sandbox sandbox;
        sandbox.configFile();
        const auto config = sandbox.write(
            "folds.yaml",
            "data: {train: train.csv}\nmodel: {base: scratch/tiny, dropout: 0}\n"
            "train: {recipe: plain, folds: 2, epochs: 1, precision: fp32, threads: 1}\noptimizer: {epsilon: 1.0e-4}\n");
        std::vector<double> losses;
        for (const int ranks : {1, 2}) {
            const auto run = sandbox / std::to_string(ranks);
            trainWithRanks(ranks, {loadConfig(config, {std::format("train.batch_size={}", 4 / ranks)}), run}, {});
            losses.push_back(valueOf(readRunInfo(run).metrics, "valid_loss").value_or(NAN));
        }
        VERIFY_NEAR(losses[1], losses[0], 1e-4);
    }

    void ranksUnderMpiMatchOneProcess() {
        const Sandbox sandbox;
        for (const auto& [run, setting] : {std::pair{"one", "train.batch_size=8"}, {"two", "train.processes=2"}}) {
            const auto outcome =
                batch({sandbox.configFile(), "--output", sandbox / run, "--set", setting, "--set", "model.dropout=0",
                       "--set", "train.precision=fp32", "--set", "optimizer.epsilon=1e-4"});
            QVERIFY2(outcome.code == 0, qPrintable(outcome.err));
        }
        VERIFY_NEAR(weightDistance(sandbox / "one/checkpoints/last", sandbox / "two/checkpoints/last"), 0, 2e-5);
    }

    void theGpuIdlesOnlyAtAnEpochsEnd() {
        const Sandbox sandbox;
        const auto outcome = batch(
            {sandbox.configFile(), "--output", sandbox / "run", "--set", "train={epochs: 3, log_every_n_steps: 2}"});
        const auto waits = QRegularExpression("had (\\d+) idle waits").match(outcome.err);
        if (outcome.code == 0 && !waits.hasMatch()) QSKIP("Only the simulated GPU counts its waits");
        QCOMPARE(waits.captured(1), "3");
    }

    void ordersAreObeyedOnceTheStartedBatchHasEnded() {
        const Sandbox sandbox;
        const auto control = std::make_shared<RunControl>();
        std::stop_source stop;
        const auto giveOrders = [&](Trainer& trainer) {
            if (trainer.batchesTrained() == 2) control->saveNow();
            if (trainer.batchesTrained() == 12) stop.request_stop();
        };
        const RunHooks hooks{.watcher = {.stop = stop.get_token()},
                             .callbacks = {std::make_shared<Onlooker>(giveOrders)},
                             .control = control};
        QCOMPARE(sandbox.train("stopped", m_settings, hooks).info.status, RunStatus::Stopped);
        sandbox.train("whole", m_settings);
        const auto distanceFromWhole = [&] {
            return weightDistance(sandbox / "stopped/checkpoints/last", sandbox / "whole/checkpoints/last");
        };
        QVERIFY(distanceFromWhole() > 0);
        resume({.folder = sandbox / "stopped"});
        QCOMPARE(distanceFromWhole(), 0.0);
        resume({.folder = sandbox / "stopped", .from = "epoch_0-batch_3-manual"});
        QCOMPARE(distanceFromWhole(), 0.0);
    }

    void divergenceNamesItsStep() {
        const Sandbox sandbox;
        const auto outcome = batch({sandbox.configFile(), "--output", sandbox / "run", "--set",
                                    "optimizer={type: sgd, lr: 1.0e+30, max_grad_norm: 0}"});
        VERIFY_HAS(outcome.err, QString("at step %1.").arg(stepsOf(sandbox / "run").size() + 1));
        QCOMPARE(outcome.code, 1);
    }
};

TRAINYARD_SUITE(GpuTest)

}

#include "gpu_test.moc"

// Whole runs on the simulated GPU of tests/backend, which ctest preloads for this suite.
#include "core/backend/device.h"
#include "core/base/files.h"
#include "core/config/example.h"
#include "core/train/trainer.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <QRegularExpression>

namespace trainyard::tests {
namespace {

// Acts after each batch, without keeping the trainer from starting the next one.
struct Onlooker final : Callback {
    explicit Onlooker(std::function<void(Trainer&)> action, bool needsModel = false)
        : act(std::move(action)), waits(needsModel) {}

    std::string name() const override { return "onlooker"; }
    bool needsModelBetweenBatches() const override { return waits; }
    void onTrainBatchEnd(Trainer& trainer, const BatchOutcome& /*outcome*/) override { act(trainer); }

    std::function<void(Trainer&)> act;
    bool waits;
};

}

class GpuTest : public QObject {
    Q_OBJECT

    const Strings m_settings{"train.epochs=2", "train.gradient_accumulation_steps=2", "checkpoint.every_n_steps=4"};

    // A letter for each batch: y if the next one had been started by its end.
    std::string batchesAhead(const Sandbox& sandbox, const std::string& run, bool needsModel) const {
        std::string letters;
        const auto note = [&](Trainer& trainer) { letters += trainer.hasStartedNextBatch() ? 'y' : '-'; };
        sandbox.train(run, m_settings, {.callbacks = {std::make_shared<Onlooker>(note, needsModel)}});
        return letters;
    }

private slots:
    void initTestCase() {
        if (!builtWithCuda()) QFAIL("Run this suite through ctest, which preloads the simulated GPU");
        if (cudaDeviceCount() == 0) QSKIP("This LibTorch has CUDA, so no GPU is simulated, and there is no real one");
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

    void startingTheNextBatchEarlyChangesNothing() {
        const Sandbox sandbox;
        // An epoch has ten batches. Saves follow updates 4 and 8, which are batches 8 and 16.
        QCOMPARE(batchesAhead(sandbox, "ahead", false), "yyyyyyy-y-yyyyy-yyy-");
        QCOMPARE(batchesAhead(sandbox, "waiting", true), std::string(20, '-'));
        QCOMPARE(traceOf(sandbox / "ahead"), traceOf(sandbox / "waiting"));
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

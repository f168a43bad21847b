#include "core/config/config_file.h"
#include "core/data/dataset.h"
#include "core/predict/loaded_model.h"
#include "core/tasks/classification/loss.h"
#include "core/train/overview.h"
#include "core/train/trainer.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

namespace trainyard::tests {
namespace {

struct Recorder final : Callback {
    std::string name() const override { return "recorder"; }
    void onAfterTrainerInitialized(Trainer& /*trainer*/) override { hooks += "init "; }
    void onTrainBegin(Trainer& /*trainer*/) override { hooks += "begin "; }
    void onTrainEpochBegin(Trainer& /*trainer*/) override { hooks += "epoch( "; }
    void onTrainBatchBegin(Trainer& /*trainer*/, const Batch& batch) override {
        hooks += std::format("batch{}(", batch.rows());
        for (std::int64_t row = 0; row < batch.rows(); ++row)
            rows.emplace_back(batch.tokens.begin() + batch.offsets[row], batch.tokens.begin() + batch.offsets[row + 1]);
    }
    void onTrainBatchEnd(Trainer& /*trainer*/, const BatchOutcome& /*outcome*/) override { hooks += ") "; }
    void onEvaluateBegin(Trainer& /*trainer*/) override { hooks += "eval("; }
    void onEvaluateEnd(Trainer& /*trainer*/, const Results& results) override {
        hooks += valueOf(results, "loss") ? "all) " : "valid) ";
    }
    void onTrainEpochEnd(Trainer& /*trainer*/) override { hooks += ") "; }
    void onTrainEnd(Trainer& /*trainer*/) override { hooks += "end "; }
    void onSaveModel(Trainer& /*trainer*/) override { hooks += "save "; }
    void onLoadModel(Trainer& /*trainer*/) override { hooks += "load"; }

    std::string hooks;
    std::vector<std::vector<std::int64_t>> rows;
};

double metric(const RunSummary& run, const char* name) { return valueOf(run.info.metrics, name).value_or(NAN); }

}

class LoopTest : public QObject {
    Q_OBJECT

private slots:
    void learnsAnEasyTask() {
        const Sandbox sandbox;
        const auto run = sandbox.train("run", {"train.epochs=8"});
        QCOMPARE(run.info.status, RunStatus::Finished);
        QCOMPARE(metric(run, "valid_accuracy"), 1.0);
        const auto steps = stepsOf(run.folder);
        QCOMPARE(steps.size(), 80U);
        double lastEpochLoss = 0;
        for (std::size_t i = 70; i < 80; ++i) lastEpochLoss += steps[i].loss / 10;
        VERIFY_NEAR(metric(run, "loss"), lastEpochLoss, 1e-9);
    }

    void hooksFireInOrder() {
        const auto recorder = std::make_shared<Recorder>();
        Sandbox().train("run", {"train.epochs=1", "train.eval_every_n_batches=2", "checkpoint.topk=-1"},
                        {.callbacks = {recorder}}, 14);
        QCOMPARE(
            recorder->hooks,
            "init begin epoch( batch4() batch4() eval(valid) save batch4() batch2() eval(all) save ) save end load");
    }

    void eachEpochSeesEachRowOnce() {
        const auto recorder = std::make_shared<Recorder>();
        Sandbox().train("run", {"train.epochs=2"}, {.callbacks = {recorder}});
        const std::span rows(recorder->rows);
        QCOMPARE(std::set(rows.begin(), rows.begin() + 40).size(), 40U);
        QVERIFY(std::ranges::is_permutation(rows.first(40), rows.subspan(40)));
        QVERIFY(!std::ranges::equal(rows.first(40), rows.subspan(40)));
    }

    void accumulationEqualsOneLargeBatch_data() {
        QTest::addColumn<QString>("weights");
        QTest::newRow("plain") << "none";
        QTest::newRow("with class weights") << "[1, 3, 9]";
    }
    void accumulationEqualsOneLargeBatch() {
        QFETCH(QString, weights);
        const Sandbox sandbox;
        const auto stepsWith = [&](const std::string& batch, const std::string& window) {
            return stepsOf(sandbox
                               .train(batch,
                                      {"model.dropout=0", "train.batch_size=" + batch,
                                       "train.gradient_accumulation_steps=" + window,
                                       "train.class_weights=" + weights.toStdString()},
                                      {}, 22)
                               .folder);
        };
        const auto large = stepsWith("16", "1");
        const auto accumulated = stepsWith("4", "4");
        QCOMPARE(accumulated.size(), 6U);
        for (std::size_t i = 0; i < large.size(); ++i) {
            VERIFY_NEAR(accumulated[i].loss, large[i].loss, 1e-5);
            VERIFY_NEAR(accumulated[i].gradientNorm, large[i].gradientNorm, 1e-4);
        }
    }

    void balancedWeightsAndPriors() {
        const Config config{.train = {.classWeights = {.balanced = true}}};
        const Examples rows{{.labels = {0}}, {.labels = {0}}, {.labels = {0}}, {.labels = {1}}};
        const LabelSet several{.names = {"a", "b"}, .multiLabel = true};
        QCOMPARE(classificationLoss(config, {.names = {"a", "b"}}, rows).classWeights, std::vector({4.0F / 6, 2.0F}));
        QCOMPARE(classificationLoss(config, several, rows).classWeights, std::vector({1.0F / 3, 3.0F}));
        VERIFY_NEAR(priorLogits({}, several, rows)[0], std::log(3.5 / 1.5), 1e-6);
    }

    void stopsEarlyAfterSaving() {
        const Sandbox sandbox;
        const auto run =
            sandbox.train("run", {"train.epochs=9", "early_stopping={monitor: valid_loss, patience: 2, min_delta: 5}"});
        QCOMPARE(run.info.status, RunStatus::Finished);
        QCOMPARE(run.info.steps, 30);
        QCOMPARE(readCheckpointInfo(run.folder / "checkpoints/last").step, 30);
    }

    void lossThatIsNotFiniteFailsTheRun() {
        const Sandbox sandbox;
        const auto message =
            errorOf<Error>([&] { sandbox.train("run", {"optimizer.lr=1e30", "schedule.warmup_proportion=0"}); });
        VERIFY_HAS(message, "at step 2. The learning rate is probably too high");
        QCOMPARE(readRunInfo(sandbox / "run").status, RunStatus::Failed);
    }

    void testRowsAreScoredWithTheBestCheckpointAndItsThreshold() {
        const Sandbox sandbox;
        // Preferring a high loss makes the first checkpoint the best, so it cannot pass for the last.
        const auto run = sandbox.train("run", {"task=multi_label", "data.test=" + (sandbox / "valid.csv").string(),
                                               "checkpoint.larger_better=true", "metrics.threshold_search=f1_micro"});
        const auto best = listCheckpoints(run.folder).at(0);
        QCOMPARE(best.epoch, 1);
        QCOMPARE(metric(run, "test_loss"), best.value.value_or(0));
        QCOMPARE(metric(run, "test_f1_micro"), valueOf(best.metrics, "valid_f1_micro").value_or(0));
        QVERIFY(best.threshold != 0.5);
        QCOMPARE(LoadedModel(run.folder).threshold(), best.threshold);
    }

    void summaryCountsFrozenLayers() {
        auto plan = makePlan(Sandbox().config({"model.freeze_layers=1"}), {});
        const auto summary = QString::fromStdString(modelSummary(plan, *makeLearner(plan)));
        // A layer has 4 * (64 * 64 + 64) + 2 * 64 * 256 + 256 + 64 + 4 * 64 = 49,984, and the head 4,160 + 195.
        VERIFY_HAS(summary, "54,339 trainable");
        VERIFY_HAS(summary, QRegularExpression(R"(layer\.0\.output +Linear +\[\d+, 256\] +16,448 +0\n)"));
    }

    void refusesBeforeTraining_data() {
        QTest::addColumn<QString>("setting");
        QTest::addColumn<QString>("expected");
        QTest::newRow("too long") << "data.max_length=513" << "at most 512 tokens";
        QTest::newRow("absent device") << "train.device=cuda:99" << "train.device is \"cuda:99\", but";
        QTest::newRow("no such device") << "train.device=tpu" << "Use auto, cpu or cuda:N";
        QTest::newRow("too many frozen") << "model.freeze_layers=3" << "the model has 2 layers";
        QTest::newRow("weight of no label") << "train.class_weights={trum: 2}" << "Did you mean \"tram\"?";
        QTest::newRow("no threshold") << "metrics.threshold_search=f1_macro" << "no threshold";
        QTest::newRow("missing file") << "data.test=/nowhere.csv" << "no such file";
    }
    void refusesBeforeTraining() {
        QFETCH(QString, setting);
        QFETCH(QString, expected);
        const Sandbox sandbox;
        VERIFY_HAS(errorOf([&] { sandbox.train("run", {setting.toStdString()}); }), expected);
        QVERIFY(!std::filesystem::exists(sandbox / "run"));
    }

    void errorsFoundLaterStillGiveTheLine() {
        const Sandbox sandbox;
        sandbox.configFile();
        const auto file = sandbox.write("c.yaml", "data:\n  train: train.csv\n  text: body\n");
        VERIFY_HAS(errorOf([&] { makePlan(loadConfig(file), {}); }), "c.yaml:3: train.csv has no column \"body\"");
    }
};

TRAINYARD_SUITE(LoopTest)

}

#include "loop_test.moc"

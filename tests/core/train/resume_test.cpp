#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/train/trainer.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

namespace trainyard::tests {
namespace {

namespace fs = std::filesystem;

struct BatchCounter final : Callback {
    std::string name() const override { return "counter"; }
    void onTrainBatchEnd(Trainer& /*trainer*/, const BatchOutcome& /*outcome*/) override { ++batches; }
    Json onSaveCheckpoint() const override { return batches; }
    void onLoadCheckpoint(const Json& state) override { batches = state.get<int>(); }

    int batches = 0;
};

}

class ResumeTest : public QObject {
    Q_OBJECT

private slots:
    void stoppedRunEndsAsAnUnbrokenOne_data() {
        QTest::addColumn<QString>("settings");
        QTest::newRow("defaults") << "seed=1";
        QTest::newRow("two threads") << "train.threads=2";
        QTest::newRow("accumulation and queues")
            << "train.gradient_accumulation_steps=3;train.eval_every_n_batches=4;checkpoint={every_n_batches: 3, "
               "every_n_epochs: 1, max: 2, topk: 2}";
        QTest::newRow("LoRA") << "model.lora.targets=query,output;train.gradient_accumulation_steps=2";
        QTest::newRow("merged LoRA") << "model.lora.rank=2;checkpoint.peft_only=false";
        QTest::newRow("plateau and SGD") << "train.epochs=4;optimizer={type: sgd, momentum: 0.9, lr: "
                                            "1e-9};schedule={second: plateau, plateau: {patience: 1}}";
        QTest::newRow("early stopping")
            << "train.epochs=6;early_stopping={patience: 2, min_delta: 9};optimizer.type=bertadam";
        QTest::newRow("ends within an epoch")
            << "train.max_steps=25;task=multi_label;metrics.threshold_search=f1_macro;model.freeze_layers=1";
    }
    void stoppedRunEndsAsAnUnbrokenOne() {
        QFETCH(QString, settings);
        const Sandbox sandbox;
        const auto assignments = split(settings.toStdString() + ";data.test=" + (sandbox / "valid.csv").string(), ";");
        const auto unbroken = sandbox.train("unbroken", assignments);
        const auto folder = sandbox.train("broken", assignments, stoppingAfter(13)).folder;
        for (const int more : {7, 1}) QCOMPARE(resume({folder}, stoppingAfter(more)).info.status, RunStatus::Stopped);
        QCOMPARE(resume({folder}).info.status, RunStatus::Finished);
        QCOMPARE(traceOf(folder), traceOf(unbroken.folder));
    }

    void anyFullCheckpointLeadsToTheSameEnd() {
        const Sandbox sandbox;
        const auto run =
            sandbox.train("run", {"train.epochs=2", "train.gradient_accumulation_steps=2",
                                  "checkpoint={model_only: false, every_n_batches: 5, every_n_epochs: 1}"});
        const auto expected = traceOf(run.folder);
        const auto listed = listCheckpoints(run.folder);
        QCOMPARE(listed.size(), 9U);
        for (const auto& checkpoint : listed) {
            resume({.folder = run.folder, .from = checkpoint.name});
            QCOMPARE(traceOf(run.folder), expected);
        }
    }

    void scheduleAndCallbacksCarryOn() {
        const Sandbox sandbox;
        auto hooks = stoppingAfter(5);
        hooks.callbacks.push_back(std::make_shared<BatchCounter>());
        const auto folder = sandbox.train("run", {"train.epochs=2", "schedule.warmup_proportion=0"}, hooks).folder;
        const auto counter = std::make_shared<BatchCounter>();
        resume({folder}, {.callbacks = {counter}});
        QCOMPARE(counter->batches, 20);
        QCOMPARE(stepsOf(folder).at(5).learningRate, 7.5e-4);
    }

    void movedRunAndDataJustWork() {
        const Sandbox sandbox;
        const Strings settings{"model.lora.rank=2"};
        const auto expected = traceOf(sandbox.train("unbroken", settings).folder);
        fs::rename(sandbox.train("run", settings, stoppingAfter(13)).folder, sandbox / "moved");
        fs::rename(sandbox / "train.csv", sandbox / "other.csv");
        VERIFY_HAS(errorOf([&] { resume({sandbox / "moved"}); }), "--set data.train=PATH");
        resume({.folder = sandbox / "moved", .assignments = {"data.train=" + (sandbox / "other.csv").string()}});
        QCOMPARE(traceOf(sandbox / "moved"), expected);
    }

    void storedConfigurationRepeatsTheRun() {
        const Sandbox sandbox;
        const auto first = sandbox.train("first", {"name=007", "data.valid=", "train.max_steps=31"});
        const auto second = train({.config = loadConfig(first.folder / "config.yaml"), .folder = sandbox / "second"});
        QCOMPARE(traceOf(second.folder), traceOf(first.folder));
        QCOMPARE(second.info.name, "007");
    }

    void moreEpochsExtendAFinishedRun() {
        const Sandbox sandbox;
        const auto folder = sandbox.train("run", {"train.epochs=2"}).folder;
        const auto before = traceOf(folder);
        QCOMPARE(resume({folder}).info.steps, 20);
        QCOMPARE(traceOf(folder), before);
        QCOMPARE(resume({.folder = folder, .moreEpochs = 2}, stoppingAfter(3)).info.steps, 23);
        QCOMPARE(resume({folder}).info.steps, 40);
        QCOMPARE(stepsOf(folder).size(), 40U);
        QCOMPARE(stepsOf(folder).at(20).learningRate, 1e-3 * (40 - 20) / (40 - 2));
    }

    void moreEpochsExtendARunThatStoppedEarly() {
        const Sandbox sandbox;
        const auto run = sandbox.train("run", {"train.epochs=9", "early_stopping={patience: 2, min_delta: 9}"});
        QCOMPARE(resume({.folder = run.folder, .moreEpochs = 5}).info.steps, run.info.steps + 20);
    }

    void changesAreRefusedByName() {
        const Sandbox sandbox;
        const auto base = listCheckpoints(sandbox.train("base").folder).at(0).folder;
        const auto folder = sandbox.train("run", {"model.base=" + base.string()}, stoppingAfter(3)).folder;
        const auto before = traceOf(folder);
        const auto errorWith = [&](const Strings& assignments) {
            return errorOf([&] { resume({.folder = folder, .assignments = assignments}); });
        };
        VERIFY_HAS(errorWith({"train.batch_size=8"}), "train.batch_size is now 8, but the run was started with 4");
        VERIFY_HAS(errorWith({"model.lora.rank=2"}), "model.lora.enabled is now true");
        VERIFY_HAS(errorWith({"model.base=" + (sandbox / "base/checkpoints/last").string(),
                              "data.label_names=[tram, bus, ferry]"}),
                   "data.label_names");
        auto weights = readFile(base / "model.safetensors");
        weights.back() ^= 1;
        writeFile(base / "model.safetensors", weights);
        VERIFY_HAS(errorWith({}), "The model in model.base");
        sandbox.write("valid.csv", "text,label\nnew,bus\n");
        VERIFY_HAS(errorWith({}), "valid.csv: The data in data.valid has changed");
        QCOMPARE(traceOf(folder), before);
        QCOMPARE(readRunInfo(folder).status, RunStatus::Stopped);
    }

    void runOutlivesItsBaseModel() {
        const Sandbox sandbox;
        const Strings settings{"model.base=" + sandbox.train("base").folder.string()};
        const auto expected = traceOf(sandbox.train("unbroken", settings).folder);
        const auto folder = sandbox.train("run", settings, stoppingAfter(13)).folder;
        fs::remove_all(sandbox / "base");
        resume({folder});
        QCOMPARE(traceOf(folder), expected);
    }

    void weightsAloneAreNotResumed() {
        const Sandbox sandbox;
        const auto folder = sandbox.train("run", {"checkpoint={last: false, every_n_epochs: 1}"}).folder;
        VERIFY_HAS(errorOf([&] { resume({.folder = folder, .from = "epoch_1"}); }), "holds only weights");
        VERIFY_HAS(errorOf([&] { resume({.folder = folder, .moreEpochs = 1}); }), "no resumable checkpoint");
    }
};

TRAINYARD_SUITE(ResumeTest)

}

#include "resume_test.moc"

#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/config/config_file.h"
#include "core/config/values.h"
#include "core/data/label_words.h"
#include "core/predict/held_out.h"
#include "core/train/folds.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

namespace trainyard::tests {
namespace {

RunSummary trainByRecipe(const Sandbox& sandbox, const std::string& run, Strings assignments,
                         const RunHooks& hooks = {}, int rows = 40) {
    assignments.insert(assignments.begin(), {"train.recipe=auto", "train.epochs=2"});
    return train({.config = loadConfig(sandbox.autoConfigFile(rows), assignments), .folder = sandbox / run}, hooks);
}

Plan planByRecipe(const Sandbox& sandbox, const Strings& assignments, int rows) {
    return makePlan(loadConfig(sandbox.autoConfigFile(rows), assignments), {});
}

// Stops the run when it first reports an activity whose name starts like this.
RunHooks stoppingAt(const std::string& activity) {
    const std::stop_source stop;
    return {.watcher = {.stop = stop.get_token(), .onProgress = [stop, activity](const Progress& progress) {
                            if (progress.task.starts_with(activity)) std::stop_source(stop).request_stop();
                        }}};
}

Strings multiLabelSettings(const Sandbox& sandbox) {
    return {"data.train=" + sandbox.multiLabelFile(80).string(), "task=multi_label"};
}

}

class RecipeTest : public QObject {
    Q_OBJECT

private slots:
    void settingsDecideTheRecipe_data() {
        QTest::addColumn<QString>("yaml");
        QTest::addColumn<QString>("task");
        QTest::addColumn<bool>("isAuto");
        QTest::newRow("nothing") << "" << "single_label" << true;
        QTest::newRow("the machine") << "train: {device: cpu, threads: 1, precision: fp32}" << "multi_label" << true;
        QTest::newRow("other sections") << "{seed: 1, model: {lora: true}, metrics: {top_k: 2}}" << "generation"
                                        << true;
        QTest::newRow("a default spelt out") << "train: {epochs: 3}" << "single_label" << false;
        QTest::newRow("optimizer") << "optimizer: {lr: 0.1}" << "generation" << false;
        QTest::newRow("schedule") << "schedule: {cyclic: {low: 0}}" << "multi_label" << false;
        QTest::newRow("checkpoint") << "checkpoint: {topk: 1}" << "single_label" << false;
        QTest::newRow("a newer task") << "train: {epochs: 3}" << "entities" << true;
        QTest::newRow("asked for") << "train: {epochs: 3, recipe: auto}" << "single_label" << true;
        QTest::newRow("refused") << "train: {recipe: plain}" << "regression" << false;
        QTest::newRow("a federation") << "{train: {recipe: auto}, federation: {id: a}}" << "single_label" << false;
    }

    void settingsDecideTheRecipe() {
        QFETCH(QString, yaml);
        QFETCH(QString, task);
        QFETCH(bool, isAuto);
        QCOMPARE(usesAutoRecipe(parseConfig(yaml.toStdString(), {}), task.toStdString()), isAuto);
    }

    void configMadeInCodeKeepsThePlainRecipeAndGetsAHint() {
        const Sandbox sandbox;
        auto config = loadConfig(sandbox.autoConfigFile());
        config.optimizer.lr = 0.002;
        const auto plan = makePlan(config, {});
        QVERIFY(plan.choices.empty() && plan.config.train.recipe == "plain" && plan.config.model.pooling == "first");
        QVERIFY(plan.config.train.epochs == 3 && plan.valid.size() == 4);
        VERIFY_HAS(join(plan.notes, "\n").c_str(), "Hint: optimizer.lr is set");
    }

    void rowsDecideHowTheyAreHeldOut() {
        const Sandbox sandbox;
        const auto few = planByRecipe(sandbox, {}, 60);
        QVERIFY(few.config.train.folds == 5 && few.dataRows() == 60 && few.valid.size() == 0);
        const auto many = planByRecipe(sandbox, {}, 4000);
        QVERIFY(many.config.train.folds == 0 && many.valid.size() == 400);
        QVERIFY(many.config.train.epochs < few.config.train.epochs);
        QCOMPARE(planByRecipe(sandbox, {"data.valid_fraction=0.1"}, 60).valid.size(), 6);
        QCOMPARE(planByRecipe(sandbox, {"train={recipe: auto, folds: 0}"}, 60).valid.size(), 12);
        QCOMPARE(planByRecipe(sandbox, {"data.valid=" + (sandbox / "valid.csv").string()}, 60).config.train.folds, 0);
        VERIFY_HAS(errorOf([&] { planByRecipe(sandbox, {"train.folds=2", "data.valid_fraction=0.1"}, 60); }),
                   "there are validation rows");
        VERIFY_HAS(errorOf([&] { planByRecipe(sandbox, {"train.folds=61"}, 60); }), "from 2 to 60");
    }

    void foldsAreLeftOutWhereTheyWouldMislead() {
        const Sandbox sandbox;
        const auto plateau = planByRecipe(sandbox, {"train.recipe=auto", "schedule.type=plateau"}, 60).config.train;
        QVERIFY(plateau.folds == 0 && plateau.evalEveryNSteps == 0);
        VERIFY_HAS(errorOf([&] { planByRecipe(sandbox, {"train.folds=2", "schedule.type=plateau"}, 60); }), "plateau");

        std::string rows = "text,label\n";
        for (const auto* word : {"rain", "sun", "snow", "fog", "wind", "hail", "frost", "heat"})
            rows += std::format("there is {0} today,{0}\n", word);
        const auto file = "data.train=" + sandbox.write("once.csv", rows).string();
        const auto once = planByRecipe(sandbox, {file, "task=single_label"}, 40);
        QVERIFY(!once.validates() && !once.config.metrics.calibrate && once.dataRows() == 8);
    }

    void usersValuesWinEvenIfTheyAreTheDefaults() {
        const Sandbox sandbox;
        const Strings given{"train.epochs=3",
                            "train.batch_size=32",
                            "optimizer.lr=0.0001",
                            "train.baseline=none",
                            "model.pooling=first",
                            "metrics.calibrate=false",
                            "early_stopping.enabled=false",
                            "checkpoint.monitor=valid_loss",
                            "train.recipe=auto"};
        const auto asked = loadConfig(sandbox.autoConfigFile(4000), given);
        // A queue and a job's ranks get the settings in this form.
        for (const auto& config : {asked, configFrom(chosenSettings(asked))}) {
            const auto plan = makePlan(config, {});
            for (const auto& assignment : given) {
                const auto field = fieldFor(split(assignment, "=").front());
                QCOMPARE(yamlValue(plan.config, field), yamlValue(asked, field));
            }
        }
        QCOMPARE(planByRecipe(sandbox, {"train={recipe: auto, max_steps: 5000}"}, 60).steps.total, 5000);
    }

    void choicesAreShownAndStoredWithTheirReasons() {
        const Sandbox sandbox;
        const auto run = trainByRecipe(sandbox, "run", {});
        const QString yaml = readFile(run.folder / "config.yaml").c_str();
        VERIFY_HAS(yaml, "  folds: 5  # chosen because 40 rows are too few");
        VERIFY_HAS(yaml, "  epochs: 2\n");
        VERIFY_HAS(readFile(run.folder / "train.log").c_str(), "model.pooling: mean, because");
        const auto clone = parseConfig(withoutChoices(yaml.toStdString(), run.info.choices), {});
        QVERIFY(clone.given("train.epochs") && !clone.given("train.folds") && !clone.given("optimizer.lr"));
        QCOMPARE(makePlan(clone, {}).config.optimizer.lr, configFrom(run.info.settings).optimizer.lr);
    }

    void cloneChoosesAsANewConfigurationWould() {
        const Sandbox sandbox;
        const auto settings = multiLabelSettings(sandbox);
        const auto first = planByRecipe(sandbox, settings, 40);
        const auto clone = sandbox.write("clone.yaml", withoutChoices(toYaml(first.config), first.choices));
        for (const std::string change : {"seed=1", "data.valid_fraction=0.25"}) {
            const auto fresh = planByRecipe(sandbox, {settings[0], settings[1], change}, 40);
            QCOMPARE(fresh.config.metrics.thresholdSearch, "per_label");
            QCOMPARE(toYaml(makePlan(loadConfig(clone, {change}), {}).config), toYaml(fresh.config));
        }
    }

    void foldsHoldEachRowOutOnceAndShareEachLabel() {
        const Sandbox sandbox;
        const auto plan = planByRecipe(sandbox, {"train={recipe: auto, label_name_rows: true}"}, 60);
        QCOMPARE(plan.addedRows, 3);
        std::multiset<std::int64_t> heldOut;
        for (const auto& fold : foldsOf(plan)) {
            heldOut.insert(fold.heldOut.begin(), fold.heldOut.end());
            QCOMPARE(fold.trained.size() + fold.heldOut.size(), 63U);
            QVERIFY(std::ranges::find_first_of(fold.trained, fold.heldOut) == fold.trained.end());
            QCOMPARE(std::ranges::count(fold.heldOut, 0, [&](std::int64_t row) { return plan.train.labelsOf(row)[0]; }),
                     4);
        }
        QVERIFY(std::ranges::equal(heldOut, rowOrder(60, 0, 0, false)));
    }

    void labelNamesBecomeWordsUnlessTheyAreCodes() {
        QCOMPARE(wordsOfLabel("Refund_not_showing_up"), "refund not showing up");
        QCOMPARE(wordsOfLabel("cardArrival"), "card arrival");
        QCOMPARE(wordsOfLabel("体育"), "体育");
        for (const auto* code : {"3", "LABEL_12", "class4", "B", "a-1"}) QCOMPARE(wordsOfLabel(code), "");
    }

    void runThatTrainingSpoilsKeepsItsProbe() {
        const Sandbox sandbox;
        const auto held = (sandbox / "valid.csv").string();
        const auto run = trainByRecipe(sandbox, "run", {"optimizer.lr=3", "data.valid=" + held, "data.test=" + held});
        QVERIFY(valueOf(run.info.metrics, "valid_accuracy") < 0.7);
        QCOMPARE(run.best->name, "baseline-valid_accuracy_1");
        QCOMPARE(valueOf(run.info.metrics, "test_accuracy"), 1.0);
        QCOMPARE(run.info.verdict->baselineName, "probe");
        QCOMPARE(valueOf(run.info.verdict->baselineMetrics, "test_loss"),
                 valueOf(run.info.verdict->baselineMetrics, "valid_loss"));
        VERIFY_NEAR(*valueOf(run.info.metrics, "test_loss"), *valueOf(run.best->metrics, "valid_loss"), 1e-5);
    }

    void modelWithTheHeadAlreadyIsItsOwnBaseline() {
        const Sandbox sandbox;
        const auto held = "data.valid=" + (sandbox / "valid.csv").string();
        const auto first = trainByRecipe(sandbox, "first", {held});
        const auto second = trainByRecipe(sandbox, "second", {held, "model.base=" + first.folder.string()});
        QCOMPARE(second.info.verdict->baselineName, "untuned");
        QCOMPARE(second.setting("model.pooling"), "mean");
        QCOMPARE(readJsonObject(second.best->folder / "config.json")["num_hidden_layers"], 3);
        VERIFY_NEAR(*valueOf(second.info.verdict->baselineMetrics, "valid_loss"),
                    *valueOf(first.best->metrics, "valid_loss"), 1e-4);
        // A head for the first token is trained on the model without its pooling layer.
        const auto plain = sandbox.train("plain", {"model.base=" + first.folder.string(), "model.pooling=first"});
        const auto config = readJsonObject(plain.best->folder / "config.json");
        QVERIFY(config["num_hidden_layers"] == 2 && !config.contains("trainyard_pooling"));
    }

    void rowsThatTheBaseModelTrainedOnAreNotTrusted() {
        const Sandbox sandbox;
        const std::string split = "data.valid_fraction=0.25";
        const auto base = "model.base=" + trainByRecipe(sandbox, "first", {split}).folder.string();
        const auto warningsWith = [&](const Strings& settings, int rows) {
            return QString::fromStdString(join(planByRecipe(sandbox, settings, rows).warnings, "\n"));
        };
        QVERIFY(!warningsWith({base, split}, 40).contains("too high"));
        VERIFY_HAS(warningsWith({base, split, "seed=1"}, 40), "too high");
        VERIFY_HAS(warningsWith({base, split}, 50), "too high");
        const auto verdict = trainByRecipe(sandbox, "second", {base}).info.verdict;
        VERIFY_HAS(verdict->sentences.at(1).c_str(), "the base model had trained on those rows");
        QVERIFY(verdict->baselineName.empty());

        const auto folder = "checkpoint.folder=" + (sandbox / "outside").string();
        const auto outside = "model.base=" + trainByRecipe(sandbox, "third", {split, folder}).best->folder.string();
        VERIFY_HAS(warningsWith({outside, split, "seed=1"}, 40), "too high");
    }

    // The labels have nothing to do with the texts, so only a model that has seen a row can know its label.
    void crossValidationNeverSeesItsRows() {
        const Sandbox sandbox;
        std::string rows = "text,label\n";
        for (std::uint64_t row = 0; row < 60; ++row)
            rows += std::format("w{0} w{0} w{0},{1}\n", row, mixKey(1, row) % 2 == 0 ? "left" : "right");
        const auto run = trainByRecipe(sandbox, "run",
                                       {"data.train=" + sandbox.write("noise.csv", rows).string(), "train.epochs=25",
                                        "train.folds=2", "checkpoint.topk=-1"});
        QVERIFY(valueOf(run.info.metrics, "accuracy") > 0.9);
        for (const auto& checkpoint : listCheckpoints(run.folder))
            QVERIFY(valueOf(checkpoint.metrics, "valid_accuracy").value() < 0.72);
        VERIFY_HAS(join(run.info.verdict->sentences, " ").c_str(), "not clearly better than guessing");

        LoadedModel last(run.folder / "checkpoints/last");
        const auto report = evaluateHeldOut(last, Split::Validation, {});
        QCOMPARE(report->json()["rows"], 60);
        VERIFY_NEAR(*valueOf(report->metrics(), "loss"), *valueOf(run.info.metrics, "valid_loss"), 1e-6);
    }

    void everyStageResumesExactly_data() {
        QTest::addColumn<QString>("setting");
        QTest::newRow("cross-validated") << "train.folds=2";
        QTest::newRow("held out") << "data.valid_fraction=0.3";
        QTest::newRow("LoRA") << "model.lora.rank=2";
    }

    void everyStageResumesExactly() {
        QFETCH(QString, setting);
        const Sandbox sandbox;
        auto settings = multiLabelSettings(sandbox);
        settings.insert(settings.end(), {"data.test=" + (sandbox / "tags.csv").string(), setting.toStdString()});
        const auto whole = trainByRecipe(sandbox, "whole", settings);
        QVERIFY(trainByRecipe(sandbox, "run", settings, stoppingAt("Reading the rows")).info.status ==
                RunStatus::Stopped);
        const bool hasFolds = whole.setting("train.folds") != "0";
        for (const std::string stage : {"Fitting the probe", hasFolds ? "" : "Validating", "Testing",
                                        hasFolds ? "Cross-validating, fold 2" : ""}) {
            if (stage.empty()) continue;
            const auto stopped = resume({.folder = sandbox / "run"}, stoppingAt(stage));
            QVERIFY2(stopped.info.status == RunStatus::Stopped && stopped.info.steps == 0, stage.c_str());
        }
        QCOMPARE(resume({.folder = sandbox / "run"}, stoppingAfter(7)).info.steps, 7);
        const auto resumed = resume({.folder = sandbox / "run"});
        QCOMPARE(traceOf(resumed.folder), traceOf(whole.folder));
        QCOMPARE(toJson(*resumed.info.verdict), toJson(*whole.info.verdict));
    }

    void crossValidatedRunIsTrainedFurther() {
        const Sandbox sandbox;
        const auto run = trainByRecipe(sandbox, "run", {"train.folds=2"});
        const auto further = resume({.folder = run.folder, .moreEpochs = 1});
        QCOMPARE(further.info.steps, run.info.steps * 3 / 2);
        QVERIFY(readCheckpointInfo(run.folder / "checkpoints/last").value.has_value());
        VERIFY_HAS(errorOf([&] { resume({.folder = run.folder, .assignments = {"train.folds=3"}}); }),
                   "was started with");
    }

    void eachLabelKeepsItsThresholdAndCalibrationInAnExport() {
        const Sandbox sandbox;
        auto settings = multiLabelSettings(sandbox);
        settings.push_back("data.valid=" + (sandbox / "tags.csv").string());
        const auto run = trainByRecipe(sandbox, "run", settings);
        QCOMPARE(namesOf(run.best->thresholds), (Strings{"dry", "rare", "wet"}));
        LoadedModel(run.folder).exportTo(sandbox / "export");
        const auto scored = [&](const Strings& assignments) {
            LoadedModel model(sandbox / "export", assignments);
            Strings warnings;
            return model.evaluate(std::make_shared<Examples>(model.readAnswered(sandbox / "tags.csv", warnings)))
                ->json();
        };
        const auto own = scored({});
        QVERIFY(own["threshold"].is_number() && own["thresholds"] == toJson(run.best->thresholds));
        for (const std::string name : {"loss", "f1_macro"})
            VERIFY_NEAR(own["metrics"][name].get<double>(), *valueOf(run.best->metrics, "valid_" + name), 1e-5);
        QVERIFY(own["labels"][1]["recall"] > 0);

        const auto strict = scored({"metrics.threshold=1"});
        QVERIFY(!strict.contains("thresholds") && strict["metrics"]["f1_macro"] == 0);
        const auto mixed = scored({"metrics.thresholds={rare: 1}"});
        QVERIFY(mixed["labels"][1]["recall"] == 0 && mixed["thresholds"]["wet"] == own["thresholds"]["wet"]);
        VERIFY_HAS(errorOf([&] { scored({"metrics.thresholds={rar: 1}"}); }), "Did you mean \"rare\"?");
        VERIFY_HAS(errorOf([&] { scored({"metrics.thresholds=0.3"}); }), "not a number for each label");
    }

    void generatorGetsARecipeWithNoProbe() {
        const Sandbox sandbox;
        const auto config = loadConfig(sandbox.pairsConfigFile(), {"train.recipe=auto", "train.epochs=2"});
        const auto run = train({.config = config, .folder = sandbox / "run"});
        QVERIFY(run.info.monitor == "valid_rougeL" && run.info.verdict->baselineName == "guessing");
        VERIFY_HAS(run.info.verdict->sentences.at(1).c_str(), "copying the source");
        VERIFY_HAS(errorOf([&] { makePlan(loadConfig(sandbox.pairsConfigFile(), {"train.baseline=probe"}), {}); }),
                   "has no probe");
    }
};

TRAINYARD_SUITE(RecipeTest)

}

#include "recipe_test.moc"

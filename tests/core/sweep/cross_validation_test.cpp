#include "core/config/config_file.h"
#include "core/config/example.h"
#include "core/data/corrections.h"
#include "core/store/comparison.h"
#include "core/store/repeats.h"
#include "core/sweep/cross_validation.h"
#include "core/train/folds.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <format>

namespace trainyard::tests {

class CrossValidationTest : public QObject {
    Q_OBJECT

    static RunSummary runWith(const std::string& name, Facts settings, double accuracy) {
        settings.try_emplace("seed", "42");
        settings.try_emplace("data.fold", "0");
        settings.try_emplace("optimizer.lr", "0.1");
        return {.folder = name,
                .info = {.name = name,
                         .status = RunStatus::Finished,
                         .metrics = {{"loss", 9}, {"valid_accuracy", accuracy}},
                         .monitor = "valid_accuracy",
                         .settings = std::move(settings)}};
    }

private slots:
    void everyRowIsHeldOutOnce_data() {
        QTest::addColumn<QString>("example");
        for (const auto& name : exampleNames()) QTest::newRow(name.c_str()) << QString::fromStdString(name);
    }

    void everyRowIsHeldOutOnce() {
        const QFETCH(QString, example);
        std::multiset<std::int64_t> held;
        std::multiset<std::int64_t> all;
        for (const auto& trial : foldTrialsOf(loadConfig(unpackExample(example.toStdString())), 3)) {
            const auto dataset = readPlannedData(trial.config);
            std::set<std::string> trained;
            all.clear();
            for (const auto& row : dataset.train) {
                trained.insert(likenessOf(row));
                all.insert(row.line);
            }
            for (const auto& row : dataset.valid) {
                QVERIFY(!trained.contains(likenessOf(row)));
                held.insert(row.line);
                all.insert(row.line);
            }
            VERIFY_NEAR(static_cast<double>(dataset.valid.size()) / static_cast<double>(all.size()), 1.0 / 3, 0.03);
        }
        QCOMPARE(held, all);
    }

    void foldsShareEachLabelAndKeepTwinsTogether() {
        const Sandbox sandbox;
        auto config = sandbox.config({}, 60);
        QVERIFY(!foldNoticesFor(config).empty());
        for (const auto& trial : foldTrialsOf(config, 4))
            QCOMPARE(labelCounts(readPlannedData(trial.config).valid, 3), std::vector<std::int64_t>({5, 5, 5}));

        std::string text = "text,label\n";
        for (int row = 0; row < 24; ++row)
            text +=
                std::format("{} {},{}\n", row < 12 ? "some words" : "SOME  words", row % 12, row % 2 == 0 ? "a" : "b");
        config.data.train = sandbox.write("twins.csv", text);
        for (const auto& trial : foldTrialsOf(config, 3)) {
            std::set<std::string> texts;
            const auto valid = readPlannedData(trial.config).valid;
            for (const auto& row : valid) texts.insert(likenessOf(row));
            QVERIFY(valid.size() == 8 && texts.size() == 4);
        }

        RunQueue queue(sandbox / "runs");
        VERIFY_HAS(errorOf([&] { addCrossValidation(queue, config, 13); }),
                   "12 different texts cannot be dealt into 13");
        QVERIFY(queue.entries().empty());
        VERIFY_HAS(errorOf([&] { readPlannedData(sandbox.config({"data.valid=null", "data.fold=6"})); }),
                   "from 1 to 5");
        config.federation.enabled = true;
        VERIFY_HAS(errorOf([&] { foldTrialsOf(config, 3); }), "federation");
    }

    void correctionsKeepEachRowInItsFold() {
        const Sandbox sandbox;
        const auto inOneRun = sandbox.config({"data.valid=null", "train.folds=3", "train.label_name_rows=true"});
        const auto textsOfFolds = [&] {
            const auto rows = readPlannedData(inOneRun).train;
            std::vector<std::set<std::string>> texts;
            for (const auto& fold : foldsOf(makePlan(inOneRun, {}))) {
                texts.emplace_back();
                for (const auto row : fold.heldOut) texts.back().insert(rows.at(row).text);
            }
            for (const auto& trial : foldTrialsOf(inOneRun, 3)) {
                texts.emplace_back();
                for (const auto& row : readPlannedData(trial.config).valid) texts.back().insert(row.text);
            }
            return texts;
        };
        auto expected = textsOfFolds();
        const auto rows = readPlannedData(inOneRun).train;
        sandbox.write(correctionsFileBeside("train.csv"),
                      correctionsText({Correction::drop({.texts = {rows[0].text}}),
                                       Correction::relabel({.texts = {rows[1].text}}, {"ferry"}),
                                       Correction::add({"a new row"}, {"ferry"}), Correction::rename("bus", "tram")}));
        for (auto& texts : expected) texts.erase(rows[0].text);
        QCOMPARE(textsOfFolds(), expected);
    }

    void repeatsGetTheirMeanAndSampleDeviation() {
        auto failed = runWith("a seed=4", {{"seed", "4"}}, 0);
        failed.info.status = RunStatus::Failed;
        const auto all = repeatsAmong(
            {runWith("a seed=1", {{"seed", "1"}}, 0.5), runWith("a seed=10", {{"seed", "10"}}, 0.6),
             runWith("a seed=3", {{"seed", "3"}}, 1.0), failed, runWith("b fold=1", {{"data.fold", "1"}}, 0.8),
             runWith("b fold=2", {{"data.fold", "2"}}, 0.9), runWith("alone", {{"optimizer.lr", "0.2"}}, 1.0)});
        QCOMPARE(all.size(), 2U);
        QVERIFY(all[0].name == "b" && all[0].noun == "fold" && all[1].name == "a" && all[1].noun == "seed");
        QCOMPARE(namesOf(all[1].mean), Strings{"valid_accuracy"});
        VERIFY_NEAR(all[1].mean[0].second, 0.7, 1e-12);
        VERIFY_NEAR(all[1].deviation[0].second, std::sqrt((0.04 + 0.01 + 0.09) / 2), 1e-12);
    }

    void aRunThatWasMadeTwiceCountsOnce() {
        QVERIFY(repeatsAmong({runWith("a", {}, 0.5), runWith("b", {}, 0.5)}).empty());
        const auto all = repeatsAmong({runWith("a", {}, 0.5), runWith("b", {}, 0.5), runWith("c", {{"seed", "1"}}, 1)});
        VERIFY_NEAR(all.at(0).mean.at(0).second, 0.75, 1e-12);
    }

    void setsOfOneNameAreToldApart() {
        Runs runs;
        for (const std::string rate : {"0.1", "0.2"})
            for (const std::string fold : {"1", "2"}) {
                runs.push_back(runWith("a fold=" + fold, {{"data.fold", fold}, {"optimizer.lr", rate}}, 0.5));
                runs.back().folder = std::format("{}-{}", rate, fold);
            }
        const auto all = repeatsAmong(runs);
        QCOMPARE(Strings({all.at(0).name, all.at(1).name}), Strings({"a (0.1-1)", "a (0.2-1)"}));
    }

    void theRivalIsTheLatestEarlierRunOnTheSameRows() {
        Runs runs{runWith("fold 2", {{"data.fold", "2"}}, 0),
                  runWith("after", {}, 0),
                  runWith("fold 1", {{"data.fold", "1"}}, 0),
                  runWith("other file", {{"data.train", "b"}}, 0),
                  runWith("before", {}, 0),
                  runWith("old fold 2", {{"data.fold", "2"}}, 0)};
        QVERIFY(!rivalOf(runs[0], runs));
        for (auto& run : runs) run.best.emplace();
        QCOMPARE(rivalOf(runs[0], runs)->info.name, "old fold 2");
        QCOMPARE(rivalOf(runs[1], runs)->info.name, "before");
        QCOMPARE(rivalOf(runs[4], runs)->info.name, "after");
    }

    void onlyTheRecipesChoicesMayDifferBetweenRepeats() {
        auto first = runWith("a", {{"seed", "1"}, {"optimizer.lr", "0.1"}}, 0).info;
        auto second = runWith("b", {{"seed", "2"}, {"optimizer.lr", "0.2"}}, 0).info;
        QVERIFY(!areRepeats(first, second));
        first.choices = second.choices = {{.key = "optimizer.lr"}};
        QVERIFY(areRepeats(first, second));
        second.data["corrections"] = "abc";
        QVERIFY(!areRepeats(first, second));
        QCOMPARE(changedData({{.info = first}, {.info = second}}), Strings{"corrections"});
    }
};

TRAINYARD_SUITE(CrossValidationTest)

}

#include "cross_validation_test.moc"

#include "core/base/files.h"
#include "core/compare/common_labels.h"
#include "core/compare/comparison_report.h"
#include "core/config/config_file.h"
#include "core/config/example.h"
#include "core/data/corrections.h"
#include "core/predict/held_out.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

namespace trainyard::tests {

class PairedComparisonTest : public QObject {
    Q_OBJECT

    using Path = std::filesystem::path;

    static PairedComparison compared(const RunSummary& first, const RunSummary& second, const Path& data = {}) {
        return compareModels({.models = {first.folder, second.folder}, .data = data});
    }

    static const ScoreDifference& scoreNamed(const PairedComparison& comparison, const std::string& metric) {
        return *std::ranges::find(comparison.scores, metric, &ScoreDifference::metric);
    }

    static QString notesOf(const PairedComparison& comparison) {
        return QString::fromStdString(join(notesOn(comparison), " "));
    }

    // Rows of which the first model alone gets `worse` right, and the second alone `better`.
    static Interval intervalOfCounts(int rows, int better, int worse) {
        std::vector<double> first(rows);
        for (int row = better + worse; row < rows; ++row) first[row] = row % 4 > 0 ? 1 : 0;
        auto second = first;
        std::fill_n(second.begin(), better, 1);
        std::fill_n(first.begin() + better, worse, 1);
        return pairedBootstrapInterval(rows, meanScorer(first), meanScorer(second));
    }

    // One model that has learnt the rows, and one that has not.
    static std::pair<RunSummary, RunSummary> poorAndGood(const Sandbox& sandbox, const Strings& both = {}) {
        const auto with = [&](Strings own) {
            own.insert(own.end(), both.begin(), both.end());
            return own;
        };
        return {sandbox.train("poor", with({"name=poor", "optimizer.lr=1e-9", "train.epochs=1"})),
                sandbox.train("good", with({"name=good", "train.epochs=8"}))};
    }

    static RunSummary trainOnFiles(const Sandbox& sandbox, const std::string& name, const Strings& assignments) {
        auto config = loadConfig(sandbox / "config.yaml", assignments);
        config.name = name;
        return train({.config = config, .folder = sandbox / name});
    }

    static void correct(const Path& data, const Corrections& corrections) {
        writeFile(correctionsFileBeside(data), correctionsText(corrections));
    }

    // Each metric has to be what `evaluate` gives, which the peer tests check against other libraries.
    static void checkAgainstEvaluate(const RunSummary& first, const RunSummary& second, const std::string& metric) {
        const auto comparison = compareModels({.models = {first.folder, second.folder}, .split = Split::Validation});
        QCOMPARE(comparison.scores.front().metric, metric);
        for (const auto& [run, value] :
             {std::pair(&first, &ScoreDifference::first), std::pair(&second, &ScoreDifference::second)}) {
            LoadedModel model(run->folder);
            const auto metrics = evaluateHeldOut(model, Split::Validation, {})->metrics();
            for (const auto& score : comparison.scores) {
                const double expected = valueOf(metrics, score.metric).value();
                VERIFY_NEAR(score.*value, expected, 1e-5 * std::max(1.0, std::fabs(expected)));
            }
        }
        QVERIFY(!comparison.changed.empty());
    }

private slots:
    // McNemar's counts b and c of n rows give a standard error of sqrt(b + c - (b - c)^2 / n) / n.
    void intervalIsThatOfThePairedFormula() {
        for (const auto& [rows, better, worse] : {std::array{400, 30, 10}, {2000, 60, 55}, {1000, 20, 90}}) {
            const double difference = static_cast<double>(better - worse) / rows;
            const double reach = 1.96 * std::sqrt(better + worse - difference * (better - worse)) / rows;
            const auto interval = intervalOfCounts(rows, better, worse);
            VERIFY_NEAR(interval.low, difference - reach, reach / 10);
            VERIFY_NEAR(interval.high, difference + reach, reach / 10);
        }
        QCOMPARE(intervalOfCounts(100, 0, 0).high, 0.0);
        QVERIFY(std::isnan(pairedBootstrapInterval(0, meanScorer({}), meanScorer({})).low));
    }

    void aHandfulOfRowsDecidesNothing() {
        const auto withGains = [](int better, const std::string& metric) {
            return PairedComparison{.sides = {ComparedSide{.name = "a"}, ComparedSide{.name = "b"}},
                                    .scores = {{.metric = metric, .interval = intervalOfCounts(200, better, 0)}},
                                    .changed = std::vector(better, ChangedRow{.gain = 1})};
        };
        QVERIFY(withGains(5, "accuracy").scores[0].interval.low > 0);
        QVERIFY(!withGains(5, "accuracy").winner());
        VERIFY_HAS(verdictOf(withGains(5, "accuracy")).c_str(), "too few rows differ");
        QCOMPARE(withGains(6, "accuracy").winner(), std::optional<std::size_t>(1));
        QCOMPARE(withGains(6, "rmse").winner(), std::optional<std::size_t>(0));
    }

    void theBetterRunWinsFromEitherSide() {
        const Sandbox sandbox;
        const auto [poor, good] = poorAndGood(sandbox);
        const auto forward = compared(poor, good);
        QCOMPARE(forward.rows, 12);
        QCOMPARE(forward.winner(), std::optional<std::size_t>(1));
        VERIFY_HAS(verdictOf(forward).c_str(), "good is better");
        VERIFY_HAS(notesOf(forward), "Their data is the same");
        VERIFY_NEAR(forward.scores[0].difference(),
                    static_cast<double>(forward.betterRows() - forward.worseRows()) / 12, 1e-12);
        const auto backward = compared(good, poor);
        QCOMPARE(backward.winner(), std::optional<std::size_t>(0));
        QCOMPARE(backward.scores[0].interval.low, -forward.scores[0].interval.high);
        checkAgainstEvaluate(poor, good, "accuracy");

        const auto same = compared(good, good);
        QVERIFY(same.changed.empty() && !same.winner() && same.scores[0].interval.high == 0);
        VERIFY_HAS(errorOf([&] { compareModels({.models = {poor.folder, good.folder}, .metric = "bleu"}); }),
                   "f1_macro");
        VERIFY_HAS(errorOf([&] { compareModels({.models = {poor.folder, good.folder}, .split = Split::Test}); }),
                   "has test rows");
    }

    void rowsThatEitherTrainedOnAreLeftOut() {
        const Sandbox sandbox;
        const auto split = [&](const std::string& seed) {
            return sandbox.train(seed,
                                 {"data.valid=null", "data.valid_fraction=0.4", "train.epochs=1", "seed=" + seed});
        };
        const auto first = split("1");
        const auto second = split("2");
        std::set<std::string> heldByFirst;
        for (const auto& row : heldOutRows(first.best->folder, Split::Validation)) heldByFirst.insert(row.text);
        const auto heldByBoth =
            std::ranges::count_if(heldOutRows(second.best->folder, Split::Validation),
                                  [&](const Example& row) { return heldByFirst.contains(row.text); });
        QVERIFY(heldByBoth > 0 && heldByBoth < 16);
        QCOMPARE(compared(first, second).rows, heldByBoth);
        QCOMPARE(compared(first, second).seenRows, 16 - heldByBoth);
        QCOMPARE(compared(first, second, sandbox / "train.csv").rows, heldByBoth);
        QCOMPARE(compared(first, second, sandbox / "valid.csv").rows, 12);

        // A run that starts from another's weights knows that one's training rows too.
        const auto heir = trainOnFiles(sandbox, "heir",
                                       {"data.valid=null", "data.valid_fraction=0.4", "train.epochs=1", "seed=2",
                                        "model.base=" + first.folder.string()});
        QCOMPARE(compared(second, heir).rows, heldByBoth);

        // Without the data, the runs' own copies still tell which rows both held out.
        std::filesystem::remove(sandbox / "train.csv");
        QCOMPARE(compared(first, second).rows, heldByBoth);
        VERIFY_HAS(notesOf(compared(first, second, sandbox / "valid.csv")), "may have seen");
    }

    void aFileThatWasTrainedOnIsRefused() {
        const Sandbox sandbox;
        const auto run = sandbox.train("run", {"train.epochs=1"});
        VERIFY_HAS(errorOf([&] { compared(run, run, sandbox / "train.csv"); }), "trained on every row");
        const auto tags = sandbox.train("tags", {"task=multi_label", "data.label_separator=;", "train.epochs=1"});
        VERIFY_HAS(errorOf([&] { compared(run, tags); }), "two runs of one task");
    }

    void bothAreScoredAgainstTheCorrectedLabels() {
        const Sandbox sandbox;
        sandbox.configFile();
        const Strings settings{"data.valid=null", "data.valid_fraction=0.3", "train.epochs=10"};
        const auto before = trainOnFiles(sandbox, "before", settings);
        QCOMPARE(valueOf(before.best->metrics, "valid_accuracy"), std::optional(1.0));
        auto held = heldOutRows(before.best->folder, Split::Validation);
        const auto wrongName = held[0].text.find("road") == std::string::npos ? "bus" : "tram";
        correct(sandbox / "train.csv", {Correction::relabel({.texts = {held[0].text}}, {wrongName}),
                                        Correction::drop({.texts = {held[1].text}})});
        const auto after = trainOnFiles(sandbox, "after", settings);

        for (const auto& comparison : {compared(before, after), compared(after, before)}) {
            QCOMPARE(comparison.rows, 11);
            QCOMPARE(comparison.relabelledRows, 1);
            QCOMPARE(comparison.differingData, std::optional(Strings{"corrections"}));
            VERIFY_HAS(notesOf(comparison), "only after used corrections");
            VERIFY_HAS(notesOf(comparison), "against the labels of after");
        }
        VERIFY_NEAR(scoreNamed(compared(before, after), "accuracy").first, 10.0 / 11, 1e-12);
    }

    void oneFileDiffersOnlyIfItIsReadOtherwise() {
        const Sandbox sandbox;
        sandbox.configFile();
        for (const std::string name : {"train.csv", "valid.csv"}) {
            std::string text;
            for (const auto& line : split(trimmed(readFile(sandbox / name)), "\n"))
                text += line + (text.empty() ? ",second_opinion\n" : line.substr(line.find(',')) + "\n");
            // Its twins disagree, which is no difference between the runs.
            sandbox.write(name, name == "valid.csv" ? text + "twin,bus,bus\ntwin,tram,ferry\n" : text);
        }
        const auto labelledBy = [&](const std::string& name, const std::string& column) {
            return trainOnFiles(sandbox, name,
                                {"data.text=text", "data.label=" + column, "train.epochs=1",
                                 "data.test=" + (sandbox / "valid.csv").string()});
        };
        const auto first = labelledBy("first", "label");
        const auto same = compared(first, labelledBy("same", "label"));
        QVERIFY(same.kind == ComparedRows::Test && same.rows == 14 && same.relabelledRows == 0);
        QCOMPARE(same.differingData, std::optional(Strings()));
        const auto other = compared(first, labelledBy("other", "second_opinion"));
        QCOMPARE(other.differingData, std::optional(Strings{"columns"}));
        QCOMPARE(other.relabelledRows, 1);
    }

    void mergedAndRenamedLabelsCountForBoth() {
        const Sandbox sandbox;
        sandbox.configFile();
        const auto before = trainOnFiles(sandbox, "before", {"train.epochs=8"});
        correct(sandbox / "train.csv", {Correction::rename("bus", "tram"), Correction::rename("tram", "land")});
        const auto after = trainOnFiles(sandbox, "after", {"train.epochs=8"});
        for (const auto& data : {Path(), sandbox / "valid.csv"}) {
            const auto comparison = compared(before, after, data);
            QVERIFY(comparison.renamesLabels && comparison.unsharedLabels.empty() && comparison.changed.empty());
            QCOMPARE(comparison.relabelledRows, 0);
            QCOMPARE(scoreNamed(comparison, "f1_macro").first, 1.0);
        }
    }

    void labelsAreMatchedThroughTheirNamesInTheData() {
        const LabelSet plain{.names = {"a", "b", "c"}};
        const LabelSet swapped{.names = {"b", "a", "c"}, .formerNames = {{"a", "b"}, {"b", "a"}, {"c", "c"}}};
        QCOMPARE(CommonLabels(swapped, plain).translated({"a"}, false), Strings{"b"});
        QCOMPARE(CommonLabels(swapped, plain).names().size(), 3U);

        const LabelSet merged{.names = {"ab", "c", "new"}, .formerNames = {{"a", "ab"}, {"b", "ab"}, {"c", "c"}}};
        QCOMPARE(CommonLabels(merged, plain).translated({"a", "b", "c"}, false), Strings({"ab", "c"}));
        QCOMPARE(CommonLabels(merged, plain).unshared(), Strings{"new"});
        QCOMPARE(CommonLabels(plain, merged).translated({"b"}, true), Strings{"a"});
        QVERIFY(!CommonLabels(plain, plain).changesAny());
    }

    void crossValidatedRunsAnswerByTheirFolds() {
        const Sandbox sandbox;
        const auto [poor, good] = poorAndGood(sandbox, {"data.valid=null", "train.folds=2"});
        const auto comparison = compared(poor, good);
        QCOMPARE(comparison.rows, 40);
        VERIFY_HAS(notesOf(comparison), "40 cross-validated rows");
        VERIFY_NEAR(scoreNamed(comparison, "accuracy").second, valueOf(good.best->metrics, "valid_accuracy").value(),
                    1e-9);
        checkAgainstEvaluate(poor, good, "accuracy");

        const auto holdOut = sandbox.train("held", {"data.valid=null", "data.valid_fraction=0.25", "train.epochs=1"});
        QCOMPARE(compared(good, holdOut).rows, 10);
        QVERIFY(compared(good, holdOut).sides[0].answersByFolds && !compared(good, holdOut).sides[1].answersByFolds);
        // The model that is kept has trained on all the rows.
        VERIFY_HAS(errorOf([&] { compared(poor, good, sandbox / "train.csv"); }), "trained on every row");
    }

    void severalLabelsARow() {
        const Sandbox sandbox;
        const auto [poor, good] = poorAndGood(sandbox, {"task=multi_label", "data.label_separator=;"});
        checkAgainstEvaluate(poor, good, "f1_macro");
    }

    void examplesOfOtherTasks_data() {
        QTest::addColumn<QString>("example");
        QTest::addColumn<QString>("metric");
        QTest::newRow("regression") << "example-regression" << "spearman";
        QTest::newRow("entities") << "example-entities" << "f1";
    }

    void examplesOfOtherTasks() {
        const QFETCH(QString, example);
        const QFETCH(QString, metric);
        const Sandbox sandbox;
        const auto after = [&](const std::string& steps) {
            const auto config = loadConfig(unpackExample(example.toStdString()),
                                           {"train.recipe=plain", "train.threads=1", "optimizer.lr=2e-3",
                                            "train.batch_size=8", "train.max_steps=" + steps});
            return train({.config = config, .folder = sandbox / steps});
        };
        checkAgainstEvaluate(after("1"), after("40"), metric.toStdString());
    }

    void generation() {
        const Sandbox sandbox;
        const auto unseen = sandbox.write("unseen.csv", "source,target\nopposite to wet,dry\nopposite to wet,arid\n"
                                                        "opposite to up,down\nopposite to on,off\n");
        const auto after = [&](const std::string& epochs) {
            const auto config =
                loadConfig(sandbox.pairsConfigFile(),
                           {"data.valid=" + unseen.string(), "data.max_target_length=4", "train.epochs=" + epochs});
            return train({.config = config, .folder = sandbox / epochs});
        };
        const auto first = after("1");
        const auto second = after("25");
        checkAgainstEvaluate(first, second, "rougeL");
        QCOMPARE(compared(first, second).rows, 3);
    }

    void decoders_data() {
        QTest::addColumn<QString>("task");
        QTest::addColumn<QString>("rows");
        QTest::addColumn<QString>("metric");
        QTest::newRow("chat") << "chat" << "{'prompt': 'say the opposite of %1', 'completion': 'dry'}" << "exact_match";
        QTest::newRow("plain text") << "chat" << "{'text': 'a %1 day is not a dry day, and a dry day is not a %1 day'}"
                                    << "perplexity";
        QTest::newRow("preference") << "preference"
                                    << "{'prompt': 'say the opposite of %1', 'chosen': 'dry', 'rejected': 'no idea'}"
                                    << "reward_accuracy";
    }

    void decoders() {
        const QFETCH(QString, task);
        const QFETCH(QString, rows);
        const QFETCH(QString, metric);
        const Sandbox sandbox;
        const auto fileOf = [&](const std::string& name, const QStringList& words) {
            QString text;
            for (const auto& word : words) text += rows.arg(word).replace('\'', '"') + '\n';
            return sandbox.write(name, text.toStdString());
        };
        fileOf("train.jsonl", {"wet", "damp", "moist", "rainy", "soaked", "humid"});
        fileOf("valid.jsonl", {"wet rainy", "damp humid", "moist soaked"});
        sandbox.write("config.yaml", "data: {train: train.jsonl, valid: valid.jsonl}\nmodel: {base: scratch/tiny}\n"
                                     "generation: {max_new_tokens: 4}\n"
                                     "train: {recipe: plain, threads: 1, precision: fp32, batch_size: 3}\n");
        const auto taskSetting = "task=" + task.toStdString();
        checkAgainstEvaluate(trainOnFiles(sandbox, "poor", {taskSetting, "optimizer.lr=1e-12", "train.epochs=1"}),
                             trainOnFiles(sandbox, "good", {taskSetting, "optimizer.lr=3e-3", "train.epochs=8"}),
                             metric.toStdString());
    }
};

TRAINYARD_SUITE(PairedComparisonTest)

}

#include "paired_comparison_test.moc"

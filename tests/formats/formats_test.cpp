#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/curves/chart.h"
#include "core/federation/credentials.h"
#include "core/federation/round_files.h"
#include "core/predict/held_out.h"
#include "core/predict/loaded_model.h"
#include "core/sweep/queue.h"
#include "core/tasks/kept_rows.h"
#include "core/tasks/loading.h"
#include "core/train/run_corrections.h"
#include "tests/support/data_files.h"
#include "tests/support/predicting.h"
#include "tests/support/suite.h"

namespace trainyard::tests {
namespace {

namespace fs = std::filesystem;

// A copy of one version's samples, with zeros for the tensors.
struct Samples {
    explicit Samples(const char* version) {
        fs::copy(fs::path(TRAINYARD_SOURCE_DIR) / "tests/formats" / version, sandbox / "", fs::copy_options::recursive);
        for (const auto& path : std::vector<fs::path>(fs::recursive_directory_iterator(sandbox / ""), {})) {
            if (path.extension() != ".header") continue;
            const auto header = readFile(path);
            std::size_t bytes = 0;
            for (const auto& tensor : Json::parse(header))
                if (tensor.contains("data_offsets")) bytes = std::max<std::size_t>(bytes, tensor["data_offsets"][1]);
            const std::uint64_t size = header.size();
            writeFile(fs::path(path).replace_extension(),
                      std::string(reinterpret_cast<const char*>(&size), 8) + header + std::string(bytes, '\0'));
            fs::remove(path);
        }
    }

    Strings movedData() const {
        const auto rows = (sandbox / "rows.csv").string();
        return {"data.train=" + rows, "data.valid=" + rows, "data.test=" + rows};
    }

    Sandbox sandbox;
};

}

class FormatsTest : public QObject {
    Q_OBJECT

private slots:
    void runOfVersion1OpensWholeAndResumes() {
        const Samples samples("1");
        const auto folder = samples.sandbox / "classifier";
        const auto run = readPlottedRun(folder, 0);
        QVERIFY(run.summary.info.status == RunStatus::Finished && run.summary.title() == "First");
        QCOMPARE(run.summary.notes.tags, (Strings{"a", "b"}));
        QCOMPARE(run.history->training("loss")->values.size(), 2U);
        QVERIFY(valueOf(run.history->testResults(), "test_accuracy").has_value());
        QVERIFY(run.checkpoints.size() == 2 && run.checkpoints[0].rank == 1 && run.checkpoints[1].resumable);
        QCOMPARE(loadConfig(folder / "config.yaml").train.batchSize, 2);
        QCOMPARE(labelProbabilities(folder, "wire"), (std::vector{0.5, 0.5}));
        QCOMPARE(resume({folder, "", 1, samples.movedData()}).info.steps, 4);
        QCOMPARE(stepsOf(folder).size(), 4U);
    }

    void runOfVersion1FindsTheDataThatMovedWithIt() {
        const Samples samples("1");
        LoadedModel model(samples.sandbox / "classifier");
        VERIFY_NEAR(valueOf(evaluateHeldOut(model, Split::Test, {})->metrics(), "loss").value(), std::log(2), 1e-6);
        QCOMPARE(resume({.folder = samples.sandbox / "classifier", .moreEpochs = 1}).info.steps, 4);
    }

    // The expected rows were worked out in Python, from the first release's source.
    void settingsOfVersion1HoldOutTheRowsThatTheyDid() {
        const Samples samples("1");
        std::string rows = "text,label\n";
        for (int row = 0; row < 30; ++row) rows += std::format("ride {},{}\n", row % 20, row % 3 == 0 ? "tram" : "bus");
        const auto heldOutBy = [&](const char* run) {
            auto config = configFrom(readRunInfo(samples.sandbox / run).settings);
            config.data.train = samples.sandbox.write("rides.csv", rows);
            config.data.valid = config.data.test = fs::path();
            config.data.validFraction = 0.2;
            return loadDataset(config).valid;
        };
        QVERIFY(std::ranges::equal(heldOutBy("classifier"), std::vector{7, 12, 14, 17, 22, 25}, {}, &Example::line));
        std::set<std::string> sources;
        for (const auto& row : heldOutBy("writer")) sources.insert(row.text);
        QCOMPARE(sources, (std::set<std::string>{"ride 5", "ride 6", "ride 17", "ride 18"}));
    }

    void queueOfVersion1KeepsItsReadingAndRecipe() {
        const Samples samples("1");
        RunQueue queue(samples.sandbox / "queue");
        queue.add(samples.sandbox.config());
        const auto stored = configFrom(queue.entries().at(0).settings);
        QVERIFY(stored.data.readingVersion == 1 && stored.train.recipe == "plain");
        const auto added = configFrom(queue.entries().at(1).settings);
        QVERIFY(added.data.readingVersion == 3 && added.train.recipe.empty());
    }

    void adapterOfVersion1Writes() {
        const Samples samples("1");
        const auto folder = samples.sandbox / "writer";
        QCOMPARE(readPlottedRun(folder, 0).history->samples().at(0).samples.at(0).references, Strings{"bus"});
        // The zeros are not the base that it was trained on, which has to be noticed.
        VERIFY_HAS(errorOf([&] { LoadedModel{folder}; }), "has changed since this adapter was trained");
        const auto file = folder / "checkpoints/last/checkpoint.json";
        auto info = readJsonObject(file);
        info.erase("base_fingerprint");
        writeFile(file, info.dump());
        QCOMPARE(LoadedModel(folder).task(), "generation");
    }

    void queueAndFederationOfVersion1Open() {
        const Samples samples("1");
        const auto& sandbox = samples.sandbox;
        VERIFY_HAS(RunQueue(sandbox / "queue").entries().at(0).error.c_str(), "no column \"missing\"");
        const federation::RoundFiles rounds(sandbox / "coordinator/federation");
        QVERIFY(rounds.closedRounds() == 1 && rounds.summary(1).examples == 4);
        QCOMPARE(readPlottedRun(sandbox / "coordinator", 0).history->sites().at("north").examples, 4);
        for (const auto* secret : {"certificate.pem", "key.pem"}) writeFile(sandbox / "keys/coordinator" / secret, "");
        QCOMPARE(federation::readHostCredentials(sandbox / "keys/coordinator").sitesByTokenHash.begin()->second,
                 "north");
    }

    void correctedRunKeepsItsRowsAndLabels_data() {
        QTest::addColumn<QString>("name");
        QTest::newRow("a share held out") << "corrected";
        QTest::newRow("a fold held out") << "fold";
    }

    // The data has no corrections beside it, and one of its labels is a number that only reading version 3 keeps whole.
    void correctedRunKeepsItsRowsAndLabels() {
        QFETCH(QString, name);
        const Samples samples("1.1");
        const auto folder = samples.sandbox / name.toStdString();
        std::set<Correction::Action> actions;
        for (const auto& each : correctionsOfRun(folder)) actions.insert(each.action);
        QCOMPARE(actions.size(), 5U);  // all but confirm, which a run has no use for

        const LoadedModel model(folder);
        QCOMPARE(model.labels().names, (Strings{"ferry", "bus", "tram"}));
        const auto stored = labelledRowsOf(heldOutRows(model, Split::Validation), model.labels());
        QVERIFY(fs::remove_all(keptRowsFolder(folder)) > 0);
        QCOMPARE(labelledRowsOf(heldOutRows(model, Split::Validation), model.labels()), stored);

        Strings warnings;
        const auto file = samples.sandbox.write("old.csv", "text,label\nwaves,123456789012345678901234\n");
        QCOMPARE(labelledRowsOf(model.readAnswered(file, warnings), model.labels()), "waves=ferry;");
        const auto steps = readRunInfo(folder).steps;
        QCOMPARE(resume({.folder = folder, .moreEpochs = 1}).info.steps, 2 * steps);
    }

    void chatRunOpensAndResumes() {
        const Samples samples("1.1");
        const auto folder = samples.sandbox / "chat";
        LoadedModel model(folder);
        QCOMPARE(model.task(), "chat");
        // With zeros for weights, every token is as likely as any other.
        const auto tokens = readJsonObject(model.folder() / "config.json").at("vocab_size").get<double>();
        VERIFY_NEAR(valueOf(evaluateHeldOut(model, Split::Validation, {})->metrics(), "loss").value(), std::log(tokens),
                    1e-4);
        QCOMPARE(resume({.folder = folder, .moreEpochs = 1}).info.steps, 4);
    }

    void embeddingRunOpensAndResumes() {
        const Samples samples("1.2");
        const auto folder = samples.sandbox / "embedding";
        LoadedModel model(folder);
        QCOMPARE(model.task(), "embedding");
        QCOMPARE(model.settings().embedding.queryPrompt, "find ");
        // With zeros for weights, each of the four texts is as likely as any other, at both sizes.
        VERIFY_NEAR(valueOf(evaluateHeldOut(model, Split::Validation, {})->metrics(), "loss").value(), 2 * std::log(4),
                    1e-6);
        QCOMPARE(resume({.folder = folder, .moreEpochs = 1}).info.steps, 4);
    }

    void originAndEventFileAreKeptUp() {
        const Samples samples("1.3");
        const auto folder = samples.sandbox / "curves";
        QCOMPARE(LoadedModel(folder).info().origin.at("train_rows"), "4");
        const auto before = namesIn(folder / "tensorboard");
        QCOMPARE(resume({.folder = folder, .moreEpochs = 1}).info.steps, 4);
        const auto after = namesIn(folder / "tensorboard");
        QVERIFY(before.size() == 1 && after.size() == 1 && before != after);
    }

    void exportKeepsItsLeastConfidence() {
        const Samples samples("1.4");
        QCOMPARE(LoadedModel(samples.sandbox / "exported").leastConfidence(), 0.75);
    }

    void cardOfVersion1TakesItsFactsFromTheRun() {
        const Samples samples("1");
        LoadedModel(samples.sandbox / "classifier", samples.movedData()).exportTo(samples.sandbox / "model");
        const auto card = QString::fromStdString(readFile(samples.sandbox / "model/README.md"));
        for (const auto* part : {"from random weights", "| Training rows | 4 |", "| Metric | Validation | Test |"})
            VERIFY_HAS(card, part);
    }
};

TRAINYARD_SUITE(FormatsTest)

}

#include "formats_test.moc"

#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/config/config_file.h"
#include "core/data/table.h"
#include "core/predict/prediction_files.h"
#include "tests/support/data_files.h"
#include "tests/support/process.h"
#include "tests/support/suite.h"

#include <format>
#include <fstream>

namespace trainyard::tests {
namespace {

// Linux's high-water mark of its resident memory, as last seen before it ended.
std::int64_t peakKilobytesOf(BatchProcess& process) {
    std::int64_t peak = 0;
    process.waitForStarted();
    while (process.state() == QProcess::Running && !process.waitForFinished(10)) {
        std::ifstream status(std::format("/proc/{}/status", process.processId()));
        for (std::string word; status >> word;)
            if (word == "VmHWM:") status >> peak;
    }
    return peak;
}

}

// predict, evaluate and export: their files and their settings.
class UsingModelTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { m_run = m_sandbox.train("run", {"data={text: 0, label: 1}"}).folder; }

    void outputHasTheFormatOfItsName() {
        const auto data = m_sandbox.write("p.txt", "a flight\n\na room\n");
        const auto expected = batch({"predict", m_run, "--data", data, "--json"}).json();
        QCOMPARE(expected.size(), 3U);
        for (const auto& [name, magic] : {std::pair{"o.parquet", "PAR1"}, {"o.csv.gz", "\x1f\x8b"}}) {
            QCOMPARE(batch({"predict", m_run, "--data", data, "--output", m_sandbox / name}).code, 0);
            QVERIFY(readFile(m_sandbox / name).starts_with(magic));
            const auto table = readTable(m_sandbox / name, {});
            const auto& [label, probability] = *expected[2]["probabilities"].items().begin();
            QCOMPARE(table.columns.at(1).cells.back(), expected[2]["label"].get<std::string>());
            VERIFY_NEAR(*parseNumber(table.columns.at(2).cells.back()), probability.get<double>(), 1e-6);
        }
    }

    void labelsInAPlainTextFileAreNotPredicted() {
        const auto label = LoadedModel(m_run).labels().names.front();
        const auto data = m_sandbox.write("labelled.txt", "a seat by the window;" + label + "\n");
        Strings warnings;
        QCOMPARE(LoadedModel(m_run).readTexts(data, warnings).at(0).text, "a seat by the window");
    }

    void formatThatIsNotWrittenIsRefused() {
        for (const auto* name : {"o.xls", "o.xlsx.gz", "o.csv.zip", "o.parquet.gz", "o.pkl"})
            VERIFY_HAS(errorOf([&] { checkPredictionFormat(name); }), "does not write predictions in this format");
        QCOMPARE(checkPredictionFormat("o.txt"), Strings{"o.txt is written as CSV"});
        const LoadedModel model(m_run);
        VERIFY_HAS(errorOf([&] { model.exportTo(m_sandbox / "m.onnx"); }), "An export is a folder");
        QVERIFY(!std::filesystem::exists(m_sandbox / "m.onnx"));
        model.exportTo(m_sandbox / "model-v1.2");
    }

    void settingTakesEffectOrIsNamed() {
        const auto evaluateWith = [&](const std::string& setting) {
            return batch({"evaluate", m_run, "--data", m_sandbox / "valid.csv", "--set", setting});
        };
        const auto refused = evaluateWith("data.label_names=[a, b, c]");
        QCOMPARE(refused.code, 2);
        VERIFY_HAS(refused.err, "--set data.label_names cannot be applied");
        const auto harmless = evaluateWith("train.epochs=2");
        QCOMPARE(harmless.code, 0);
        VERIFY_HAS(harmless.err, "--set train.epochs has no effect");
    }

    void exportKeepsTheSettingsThatItWasGiven() {
        const auto generator = train(
            {.config = loadConfig(m_sandbox.pairsConfigFile(), {"train.epochs=1"}), .folder = m_sandbox / "pairs"});
        const auto outcome =
            batch({"export", generator.folder, "--output", m_sandbox / "beams", "--set", "generation.beam_size=4"});
        QVERIFY2(outcome.code == 0 && !outcome.err.contains("no effect"), qPrintable(outcome.err));
        QCOMPARE(configFrom(readCheckpointInfo(m_sandbox / "beams").settings).generation.beamSize, 4);
    }

    void evaluatedFileGoesByTheTrainingFilesNames() {
        const LoadedModel model(m_run);
        const auto& label = model.labels().names.front();
        Strings warnings;
        const auto rows =
            model.readAnswered(m_sandbox.write("swapped.csv", "label,text\n" + label + ",one\n"), warnings);
        QCOMPARE(labelledRowsOf(rows, model.labels()), QString::fromStdString("one=" + label + ";"));
    }

    void rowsAreWrittenAsTheyArePredicted() {
        struct CountingWriter final : TableWriter {
            void add(const std::vector<Strings>& rows) override { sizes.push_back(rows.size()); }
            void finish() override {}

            std::vector<std::size_t> sizes;
        };
        LoadedModel model(m_run);
        Strings warnings;
        const auto rows = "text,id\n" + join(Strings(5000, "a room,1\n"), "");
        CountingWriter writer;
        const FilePrediction prediction(model, m_sandbox.write("many.csv", rows), warnings, {});
        prediction.writeTo(writer, prediction.tableFor({.keepsAll = true}, TableFormat::Csv), {});
        QCOMPARE(writer.sizes, (std::vector<std::size_t>{2048, 2048, 904}));
        VERIFY_HAS(errorOf([&] { FilePrediction(model, m_sandbox.write("many.csv", rows + "a,b,c\n"), warnings, {}); }),
                   "many.csv:5002:");
    }

    void memoryDoesNotGrowWithTheRows() {
        if (isSanitized) QSKIP("A sanitizer holds on to freed memory");
        const auto row = "a room," + std::string(4000, 'x') + "\n";
        std::vector<std::int64_t> peaks;
        for (const int rows : {2000, 20'000}) {
            const auto data = m_sandbox.write("long.csv", "text,note\n" + join(Strings(rows, row), ""));
            BatchProcess process({"predict", m_run, "--data", data, "--output", m_sandbox / "long.jsonl"});
            peaks.push_back(peakKilobytesOf(process));
            QCOMPARE(process.finish().code, 0);
            QCOMPARE(std::ranges::count(readFile(m_sandbox / "long.jsonl"), '\n'), rows);
        }
        // One copy of the added rows would take 72 MB.
        QVERIFY(peaks[0] > 0);
        QCOMPARE_LT(peaks[1] - peaks[0], 50'000);
    }

private:
    Sandbox m_sandbox;
    std::filesystem::path m_run;
};

TRAINYARD_SUITE(UsingModelTest)

}

#include "using_model_test.moc"

#include "core/config/example.h"
#include "core/predict/prediction_files.h"
#include "core/tasks/classification/predictions.h"
#include "tests/support/decoder_runs.h"
#include "tests/support/process.h"
#include "tests/support/suite.h"

namespace trainyard::tests {
namespace {

// The model's answer is left out of each line.
Strings keptLinesOf(LoadedModel& model, const std::filesystem::path& data, const PredictionOptions& options) {
    struct Collector final : TableWriter {
        void add(const std::vector<Strings>& more) override { rows.insert(rows.end(), more.begin(), more.end()); }
        void finish() override {}

        std::vector<Strings> rows{{}};
    } collector;
    Strings warnings;
    const FilePrediction prediction(model, data, warnings, {});
    const auto table = prediction.tableFor(options, TableFormat::Csv);
    for (const auto& column : table.columns()) collector.rows.front().push_back(column.name);
    prediction.writeTo(collector, table, {});
    Strings lines;
    for (const auto& row : collector.rows) {
        Strings cells;
        for (std::size_t i = 0; i < row.size(); ++i)
            if (table.originOf(i) != PredictionTable::Origin::Answer) cells.push_back(row[i]);
        lines.push_back(join(cells, "|"));
    }
    return lines;
}

}

// predict --keep, the confidence and the mark.
class KeptColumnsTest : public QObject {
    Q_OBJECT

    DecoderSandbox m_sandbox;
    std::filesystem::path m_run;

    Outcome predict(const std::filesystem::path& data, const Strings& flags) const {
        Strings arguments{"predict", m_run, "--data", data};
        arguments.insert(arguments.end(), flags.begin(), flags.end());
        return batch(arguments);
    }

private slots:
    void initTestCase() { m_run = m_sandbox.train("run").folder; }

    void keptColumnsFollowThoseOfBefore() {
        const auto data =
            m_sandbox.write("new.csv", "id,text,label\n007,road wheels,x\n12345678901234567890,rails wire,y\n");
        const auto before = predict(data, {}).out.split('\n');
        const auto kept = predict(data, {"--keep", "all"});
        const auto after = kept.out.split('\n');
        QVERIFY(before[0].startsWith("text,label,p_") && before.size() == 4);
        QCOMPARE(after[0], before[0] + ",id,input_label,confidence");
        VERIFY_HAS(after[1], before[1] + ",007,x,0.");
        VERIFY_HAS(after[2], before[2] + ",12345678901234567890,y,0.");
        VERIFY_HAS(kept.err, "input_label");
    }

    void fileFirstKeepsTheFilesNames() {
        const auto data = m_sandbox.write("new.csv", "id,text,label,confidence\n007,road wheels,x,high\n");
        const Strings flags{"--keep", "all", "--file-first", "--no-probabilities", "--min-confidence", "1"};
        const auto lines = predict(data, flags).out.split('\n');
        QCOMPARE(lines[0], "id,text,label,confidence,predicted_label,predicted_confidence,unsure");
        QVERIFY(lines[1].startsWith("007,road wheels,x,high,") && lines[1].endsWith(",true"));
        auto asJson = flags;
        asJson.emplace_back("--json");
        Strings keys;
        const auto row = predict(data, asJson).json().at(0);
        for (const auto& item : row.items()) keys.push_back(item.key());
        QCOMPARE(join(keys, ","), lines[0].toStdString());
    }

    void rowsBelowTheLeastConfidenceAreMarked() {
        const auto data = m_sandbox / "valid.csv";
        std::vector<double> largest;
        for (const auto& row : predict(data, {"--json"}).json())
            largest.push_back(*std::max_element(row["probabilities"].begin(), row["probabilities"].end()));
        auto sorted = largest;
        std::ranges::sort(sorted);
        const auto least = std::format("{}", (sorted[4] + sorted[5]) / 2);
        const auto reply = predict(data, {"--min-confidence", least, "--output", m_sandbox / "marked.json", "--json"});
        QCOMPARE(reply.json()["unsure"], 5);
        const auto rows = Json::parse(readFile(m_sandbox / "marked.json"));
        for (std::size_t row = 0; row < largest.size(); ++row) {
            VERIFY_NEAR(rows[row]["confidence"].get<double>(), largest[row], 1e-6);
            QCOMPARE(rows[row]["unsure"], largest[row] < sorted[5]);
        }
    }

    void nanIsInNoRange() {
        const auto refused = predict(m_sandbox / "valid.csv", {"--min-confidence", "nan"});
        QCOMPARE(refused.code, 2);
        VERIFY_HAS(refused.err, "nan is not a number");
        QCOMPARE(predict(m_sandbox / "valid.csv", {"--min-confidence", "1.5"}).code, 2);
        VERIFY_HAS(batch({"plot", m_run, "--output", m_sandbox / "p.png", "--smoothing", "NaN"}).err,
                   "NaN is not a number");
    }

    void correctionsAreNotWrittenOver() {
        const auto data = m_sandbox.write("old.csv", "text\nroad wheels\n");
        const auto corrections = m_sandbox.write("old.csv.corrections.jsonl", "kept");
        QCOMPARE(predict(data, {"--output", corrections}).code, 2);
        QCOMPARE(readFile(corrections), "kept");
    }

    void trainingDataIsNotWrittenOver() {
        const auto before = readFile(m_sandbox / "train.csv");
        VERIFY_HAS(predict(m_sandbox / "valid.csv", {"--output", m_sandbox / "train.csv"}).err,
                   "would overwrite the data");
        QCOMPARE(readFile(m_sandbox / "train.csv"), before);
    }

    void aFileThatOnlyEndsLikeCorrectionsIsOrdinary() {
        const auto data = m_sandbox.write("grammar.corrections.jsonl", "{\"text\": \"road wheels\"}\n");
        const auto output = m_sandbox / "answers.corrections.jsonl";
        QCOMPARE(predict(data, {"--output", output}).code, 0);
        QCOMPARE(Json::parse(readFile(output))["text"], "road wheels");
    }

    void confidenceIsThatOfTheLeastCertainChoice() {
        const LabelPredictions several({.names = {"a", "b", "c"}, .multiLabel = true},
                                       {{{0}, {0.9, 0.4, 0.1}}, {{0, 1}, {0.9, 0.55, 0.1}}, {{}, {0.1, 0.2, 0.05}}});
        VERIFY_NEAR(several.confidence(0), 0.6, 1e-12);
        VERIFY_NEAR(several.confidence(1), 0.55, 1e-12);
        VERIFY_NEAR(several.confidence(2), 0.8, 1e-12);
        // A low threshold chose the less probable class.
        QCOMPARE(LabelPredictions({.names = {"no", "yes"}}, {{{1}, {0.7, 0.3}}}).confidence(0), 0.3);
    }

    void columnsAreNamedOrNumbered() {
        const auto data = m_sandbox.write("new.csv", "id,text,\"a,b\",Note\n1,road wheels,2,3\n");
        VERIFY_HAS(predict(data, {"--keep", "note,0", "--keep", "a,b"}).out, ",Note,id,\"a,b\",confidence\n");
        const auto refused = predict(data, {"--keep", "idd", "--output", m_sandbox / "none.csv"});
        QCOMPARE(refused.code, 2);
        VERIFY_HAS(refused.err, "no column \"idd\" to keep. Name any of ");
        QVERIFY(!std::filesystem::exists(m_sandbox / "none.csv"));
        QCOMPARE(batch({"predict", m_run, "--text", "a", "--keep", "all"}).code, 2);
    }

    void cellsStayWithTheirRow_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("contents");
        QTest::addColumn<QString>("expected");
        QTest::newRow("blank rows") << "b.csv" << "id,text\n01,a b\n,\n\n02,\n03, c d \n"
                                    << "id|text;01|a b;|;02|;03| c d ";
        QTest::newRow("a list") << "l.txt" << "one line\n\nanother line\n" << "text;one line;;another line";
        QTest::newRow("repeated and missing names") << "r.csv" << ",text,n,n\n0,a b,1,2\n"
                                                    << "column_1|text|n|n_2;0|a b|1|2";
        QTest::newRow("keys that come and go")
            << "k.jsonl" << "{\"text\": \"a\", \"m\": {\"id\": \"007\"}}\n{\"late\": 1, \"text\": \"b\"}\n"
            << "text|m.id|late;a|007|;b||1";
    }
    void cellsStayWithTheirRow() {
        QFETCH(QString, file);
        QFETCH(QString, contents);
        LoadedModel model(m_run);
        const auto data = m_sandbox.write(file.toStdString(), contents.toStdString());
        QTEST(QString::fromStdString(join(keptLinesOf(model, data, {.keepsAll = true, .fileFirst = true}), ";")),
              "expected");
    }

    // Its rows fill several parts, and one key first comes in the last.
    void cellsStayWithTheirRowOverParts() {
        constexpr int rows = 3000;
        const std::string padding(1000, 'x');
        std::string lines;
        Strings expected{"text|id|late"};
        for (int row = 0; row < rows; ++row) {
            Json object{{"id", std::format("{:05}", row)}, {"text", std::format("row {}", row)}, {"pad", padding}};
            if (row == rows - 1) object["late"] = "yes";
            lines += jsonText(object, -1);
            expected.push_back(std::format("row {0}|{0:05}|{1}", row, row == rows - 1 ? "yes" : ""));
        }
        LoadedModel model(m_run);
        QVERIFY(keptLinesOf(model, m_sandbox.write("long.jsonl", lines), {.kept = {"id", "late"}}) == expected);
    }

    void filesOfAFolderAreMatchedByName() {
        m_sandbox.write("folder/a.csv", "id,text\n01,road wheels\n");
        m_sandbox.write("folder/b.csv", "text,note,id\nrails wire,n,02\n");
        LoadedModel model(m_run);
        QCOMPARE(keptLinesOf(model, m_sandbox / "folder", {.keepsAll = true}),
                 (Strings{"text|id|note", "road wheels|01|", "rails wire|02|n"}));
    }

    void everyTaskKeepsColumns_data() {
        QTest::addColumn<QString>("example");
        QTest::addColumn<bool>("hasConfidence");
        QTest::newRow("entities") << "example-entities" << true;
        for (const auto* task : {"regression", "generation", "chat", "preference"})
            QTest::newRow(task) << QString("example-") + task << false;
    }
    void everyTaskKeepsColumns() {
        QFETCH(QString, example);
        QFETCH(bool, hasConfidence);
        const auto config = loadConfig(unpackExample(example.toStdString()), {"train.max_steps=1", "train.threads=1"});
        LoadedModel model(train({.config = config, .folder = m_sandbox / example.toStdString()}).folder);
        const auto data =
            m_sandbox.write("task.jsonl", "{\"id\": \"007\", \"first\": \"Ada left\", \"second\": \"b\"}\n");
        Strings reading{"data.text=first"};
        if (model.sourceCount() == 2)
            reading.emplace_back(model.dataSettings().textPair ? "data.text_pair=second" : "data.text=[first, second]");
        LoadedModel reader(model.folder(), reading);
        const auto lines = keptLinesOf(reader, data, {.keepsAll = true, .withConfidence = true, .fileFirst = true});
        QCOMPARE(lines.at(0), hasConfidence ? "id|first|second|confidence" : "id|first|second");
        QVERIFY(lines.size() == 2 && lines[1].starts_with("007|Ada left|b"));
        const auto marking = errorOf([&] { keptLinesOf(reader, data, {.leastConfidence = 0.5}); });
        VERIFY_HAS(marking, hasConfidence ? "no error" : "have no confidence");
    }
};

TRAINYARD_SUITE(KeptColumnsTest)

}

#include "kept_columns_test.moc"

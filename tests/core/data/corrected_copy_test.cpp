#include "core/base/files.h"
#include "core/data/table.h"
#include "core/tasks/corrected_copy.h"
#include "tests/support/corrected_data.h"
#include "tests/support/suite.h"

namespace trainyard::tests {

class CorrectedCopyTest : public QObject {
    Q_OBJECT

    // With no byte order mark or carriage return, whichever the writer adds.
    static QString copyOf(const CorrectedRows& rows, const std::filesystem::path& output) {
        writeCorrectedCopy(rows, output);
        return QString::fromStdString(replaced(readText(output, "UTF-8"), "\r", ""));
    }

private slots:
    void writesAnswersAsTheFileDoes_data() {
        addFileColumns();
        QTest::addColumn<QString>("lines");
        const QString relabel = "{'action':'relabel','text':'one','to':%1};{'action':'drop','text':'two'}";
        QTest::newRow("other columns, and rows that were skipped")
            << "d.csv" << "id,text,label,note\n007,one,a,\"x, y\"\n8,two,a,\n9,blank,,kept\n10,three,b,z\n11,four,a,\n"
            << "data.valid_fraction=0.5"
            << "id,text,label,note\n007,one,b,\"x, y\"\n9,blank,,kept\n10,three,b,z\n11,four,a,\n"
            << relabel.arg("'b'");
        QTest::newRow("an added row fills its own")
            << "d.csv" << "id,text,label\n1,one,a\n2,blank,\n3,two,b\n"
            << ""
            << "id,text,label\n1,one,c\n2,blank,b\n3,two,b\n,new,c\n"
            << "{'action':'add','text':'new','label':'a'};{'action':'add','text':'blank','label':'b'};"
               "{'action':'rename','label':'a','to':'c'}";
        QTest::newRow("no header") << "d.csv" << "\"x, y\",a,\none,a,\ntwo,a,7\nthree,b,8\n"
                                   << "data.header=false data.text=0 data.label=1"
                                   << "\"x, y\",a,\none,b,\nthree,b,8\n"
                                   << relabel.arg("'b'");
        QTest::newRow("a separator") << "d.csv" << "text,label\none,a\ntwo,a\nthree,b| a\n"
                                     << "data.label_separator='|'"
                                     << "text,label\none,a|b\nthree,b| a\n"
                                     << relabel.arg("['b','a']");
        QTest::newRow("lists as text") << "d.csv" << "text,label\none,['a']\ntwo,[]\nthree,\"['a', 'b']\"\n"
                                       << ""
                                       << "text,label\none,\"[\"\"b\"\"]\"\nthree,\"['a', 'b']\"\n"
                                       << relabel.arg("'b'");
        QTest::newRow("positions") << "d.csv" << "text,label\none,1\ntwo,1\nthree,2\n"
                                   << "data.label_names=[bad,good] data.labels_count_from_one=true"
                                   << "text,label\none,2\nthree,2\n"
                                   << relabel.arg("'good'");
        QTest::newRow("positions after a merge")
            << "d.csv" << "text,label\none,0\ntwo,1\nthree,2\n"
            << "data.label_names=[bad,fair,good]" << "text,label\none,fair\ntwo,fair\nthree,good\n"
            << "{'action':'rename','label':'bad','to':'fair'}";
        QTest::newRow("a column for each label")
            << "d.csv" << "text,a,b,c,id\none,1,0,0,1\ntwo,0,1,0,2\nthree,1,0,1,3\n"
            << "data.text=text data.label=[a,b,c]" << "text,b,e,id,d\none,0,0,1,1\nthree,1,1,3,0\n"
            << relabel.arg("'d'") +
                   ";{'action':'rename','label':'a','to':'b'};{'action':'rename','label':'c','to':'e'}";
        QTest::newRow("flags in a cell") << "d.csv" << "text,label\none,1 0\ntwo,0 1\nthree,1 1\n"
                                         << "data.label_names=[a,b] data.label_format=flags"
                                         << "text,label\none,\"[0, 1]\"\nthree,\"[1, 1]\"\n"
                                         << relabel.arg("'b'");
        QTest::newRow("decimal commas") << "d.csv" << "text;score\none;1,5\ntwo;2,5\nthree;0,25\n"
                                        << "task=regression"
                                        << "text,score\none,4.5\nthree,0.25\n"
                                        << relabel.arg("4.5");
        QTest::newRow("generation") << "d.csv" << "source,target,id\nhot,cold,1\nhot,cool,2\nup,down,3\n"
                                    << "task=generation"
                                    << "source,target,id\nhot,cold,1\nup,down,3\n"
                                    << "{'action':'drop','text':'hot','label':'cool'}";
        const QString chat = "{\"id\": 1.0, \"messages\": [{\"role\": \"user\", \"content\": \"%1\"}, "
                             "{\"role\": \"assistant\", \"content\": \"ok\"}]}\n";
        QTest::newRow("conversations stay as they are")
            << "d.jsonl" << chat.arg("one") + "\n" + chat.arg("two") + chat.arg("three") << "task=chat"
            << chat.arg("one") + chat.arg("three") << "{'action':'drop','text':'two'}";
        QTest::newRow("CoNLL") << "d.conll"
                               << "# id = 1\nAnn B-PER\n\n# id = 2\nBo B-PER\nruns O\n\n# id = 3\nRome B-LOC\n"
                               << "task=entities"
                               << "# id = 1\nAnn B-PER\n\n# id = 3\nRome B-LOC\n"
                               << "{'action':'drop','text':'Bo runs'}";
    }

    void writesAnswersAsTheFileDoes() {
        QFETCH(QString, file);
        QFETCH(QString, contents);
        QFETCH(QString, settings);
        QFETCH(QString, lines);
        const Sandbox sandbox;
        const auto data = sandbox.write(file.toStdString(), contents.toStdString());
        writeFile(correctionsFileBeside(data), lines.replace("'", "\"").replace(";", "\n").toStdString());
        const auto rows = readCorrectedRows(
            configToCorrect(data, settings.isEmpty() ? Strings() : split(settings.toStdString(), " ")));
        QVERIFY(rows.unmatched().empty());
        const auto output = suggestedCopyPath(*rows.files());
        QCOMPARE(output, sandbox / file.replace(".", "-corrected.").toStdString());
        QTEST(copyOf(rows, output), "expected");
        QCOMPARE(readFile(data), contents.toStdString());
    }

    void trainsAsTheCorrectedRowsInEveryFormat() {
        const Sandbox sandbox;
        const auto data = sandbox / "d.parquet";
        writeParquet(data, R"([{"id": 7, "text": "=one", "label": 0}, {"id": 8, "text": "two", "label": 1},
                               {"id": 9, "text": "three", "label": 0}])",
                     R"({"label": {"names": ["bad", "good"], "_type": "ClassLabel"}})");
        const auto rows = withMoreCorrections(readCorrectedRows(configToCorrect(data)),
                                              {Correction::relabel(rowWithText("three"), {"good"})});
        for (const char* name : {"c.xlsx", "c.jsonl", "c.json", "c.parquet"}) {
            const auto copy = writeCorrectedCopy(rows, sandbox / name);
            QCOMPARE(copy.rows, 3);
            QCOMPARE(copy.warnings, Strings());
            QCOMPARE(labelledRowsOf(loadTrainingFile(sandbox / name)), "=one=bad;two=good;three=good;");
        }
        QCOMPARE(Json::parse(split(readFile(sandbox / "c.jsonl"), "\n").at(0)).at("id"), Json(7));
        VERIFY_HAS(QString::fromStdString(writeCorrectedCopy(rows, sandbox / "c.csv").warnings.at(0)), "1 cell that");
        VERIFY_HAS(QString::fromStdString(readFile(sandbox / "c.csv")), "7,'=one,bad");
    }

    void rowsWithOneLabelStaySo() {
        const Sandbox sandbox;
        const auto data = sandbox.write("d.train", "__label__a one\n__label__b two\n__label__a three\n");
        const auto rows = withMoreCorrections(readCorrectedRows(configToCorrect(data)),
                                              {Correction::relabel(rowWithText("one"), {"b"})});
        QVERIFY(!rows.labels().multiLabel);
        QCOMPARE(copyOf(rows, sandbox / "c.csv"), "label,text\nb,one\nb,two\na,three\n");
    }

    void joinsTheFilesOfAFolder() {
        const Sandbox sandbox;
        sandbox.write("parts/a.csv", "text,label,id\nsame,a,1\none,a,2\n");
        sandbox.write("parts/b.csv", "label,text,by\nb,same,Ann\nb,two,Bo\n");
        const auto rows = withMoreCorrections(readCorrectedRows(configToCorrect(sandbox / "parts")),
                                              {Correction::drop({.texts = {"same"}, .answer = Strings{"a"}})});
        QCOMPARE(suggestedCopyPath(*rows.files()), sandbox / "parts-corrected.csv");
        QCOMPARE(copyOf(rows, sandbox / "all.csv"), "text,label,id,by\none,a,2,\nsame,b,,Ann\ntwo,b,,Bo\n");
        VERIFY_HAS(errorOf([&] { writeCorrectedCopy(rows, sandbox / "parts/c.csv"); }), "would be read with them");
    }

    // Neither file has rows enough for the folds by itself.
    void copiesTheRowsOfEveryFold() {
        const Sandbox sandbox;
        sandbox.write("parts/a.csv", "text,label\none,a\ntwo,b\n");
        sandbox.write("parts/b.csv", "text,label\nthree,a\nfour,b\n");
        const auto config = configToCorrect(sandbox / "parts", {"data.fold=2", "data.fold_count=4"});
        const auto rows =
            withMoreCorrections(readCorrectedRows(config), {Correction::relabel(rowWithText("one"), {"b"})});
        QCOMPARE(std::ssize(rows.rowsOf(RowSplit::Validation)), 1);
        QCOMPARE(copyOf(rows, sandbox / "all.csv"), "text,label\none,b\ntwo,b\nthree,a\nfour,b\n");
    }

    void copiesAHeldOutFile() {
        const Sandbox sandbox;
        const auto test = sandbox.write("t.csv", "text,label\none,a\nthree,b\n");
        const auto config =
            configToCorrect(sandbox.write("d.csv", "text,label\none,a\ntwo,b\n"), {"data.test=" + test.string()});
        const auto rows = withMoreCorrections(
            readCorrectedRows(config), {Correction::relabel({.texts = {"one"}, .source = RowSource::TestFile}, {"b"}),
                                        Correction::add({"new"}, {"a"})});
        writeCorrectedCopy(rows, sandbox / "c.csv", {}, RowSource::TestFile);
        QCOMPARE(labelledRowsOf(loadTrainingFile(sandbox / "c.csv", {"data.label_names=[a,b]"})), "one=b;three=b;");
        QCOMPARE(copyOf(rows, sandbox / "c.csv"), "text,label\none,a\ntwo,b\nnew,a\n");
        VERIFY_HAS(errorOf([&] { writeCorrectedCopy(rows, sandbox / "c.csv", {}, RowSource::ValidationFile); }),
                   "no such file");
    }

    void losesNothing() {
        const Sandbox sandbox;
        const std::string contents = "text,label\none,a\ntwo,b\n";
        const auto data = sandbox.write("d.csv", contents);
        const auto rows = readCorrectedRows(configToCorrect(data));
        std::filesystem::create_symlink(data, sandbox / "link.csv");
        for (const auto& output : {data, sandbox / "link.csv"})
            VERIFY_HAS(errorOf([&] { writeCorrectedCopy(rows, output); }), "would overwrite the data");
        VERIFY_HAS(errorOf([&] { writeCorrectedCopy(rows, correctionsFileBeside(data)); }), "is for corrections");
        QCOMPARE(readFile(data), contents);

        const auto output = sandbox.write("c.csv", "older");
        std::stop_source stop;
        stop.request_stop();
        QCOMPARE(errorOf<Stopped>([&] { writeCorrectedCopy(rows, output, {.stop = stop.get_token()}); }), "Stopped");
        sandbox.write("d.csv", "text,label\ntwo,b\none,a\n");
        VERIFY_HAS(errorOf([&] { writeCorrectedCopy(rows, output); }), "has changed since it was read");
        QCOMPARE(readFile(output), "older");
    }
};

TRAINYARD_SUITE(CorrectedCopyTest)

}

#include "corrected_copy_test.moc"

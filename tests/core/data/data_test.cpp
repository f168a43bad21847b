#include "core/tasks/proposal.h"
#include "tests/support/data_files.h"
#include "tests/support/suite.h"

namespace trainyard::tests {

class DataTest : public QObject {
    Q_OBJECT

private slots:
    void reads_data() {
        addFileColumns();
        const QString same = "so, good=up;bad one=down;fine=up;";
        const QString rows = "\"so, good\",up\nbad one,down\nfine,up\n";
        QTest::newRow("clean") << "a.csv" << "text,label\n" + rows << "" << same;
        QTest::newRow("no header") << "a.csv" << rows << "" << same;
        QTest::newRow("byte order mark") << "a.csv" << QChar(0xfeff) + ("\"review\",\"mood\"\n" + rows)
                                         << "data.text=review" << same;
        QTest::newRow("mark and no header") << "a.csv" << QChar(0xfeff) + rows << "data.header=false" << same;
        QTest::newRow("header in another case")
            << "a.CSV" << " Review , My Mood\n" + rows << "data.text=review data.label=my_mood" << same;
        QTest::newRow("title") << "a.csv" << "Export, 3 May, all\n\ntext,label\n" + rows << "" << same;
        QTest::newRow("padded title") << "a.csv" << "Export,\n,\nwords,mood\n" + rows << "" << same;
        QTest::newRow("skipped lines") << "a.csv" << "x,up\n" + rows << "data.skip_rows=1" << same;
        QTest::newRow("semicolons, CRLF")
            << "a.csv" << "text;label\r\nso, good;up\r\nbad one;down\r\nfine;up" << "" << same;
        QTest::newRow("CR alone") << "a.tsv" << "text\tlabel\rso, good\tup\rbad one\tdown\rfine\tup\r" << "" << same;
        QTest::newRow("blank rows and columns")
            << "a.csv" << "text,label,,\n\n\"so, good\", up ,,\n,,,\nbad one,down\nfine,up,,\n"
            << "" << same;
        const QString typed = "label, text\nup, \"so, good\"\ndown,  bad one\nup,fine\n";
        QTest::newRow("a space after each comma") << "a.csv" << typed << "" << same;
        QTest::newRow("spaces inside quotes stay")
            << "a.csv" << "\"label\"; \"text\"\nup; \" a\"\"; b\"\ndown; 12\" c\n"
            << "" << " a\"; b=up;12\" c=down;";
        QTest::newRow("a stored run keeps its spaces") << "a.csv" << "label, text\nup, a\ndown, b\n"
                                                       << "data.reading_version=2" << " a=up; b=down;";
        QTest::newRow("labels first") << "a.txt" << "up\tso, good\ndown\tbad one\nup\tfine\n" << "" << same;
        QTest::newRow("header repeated") << "a.csv" << "text,label\ntext,label\n" + rows << "" << same;
        QTest::newRow("labels stay text") << "a.csv" << "text,label\nN/A,no\nb,NA\nc,null\nd,001\ne,1\n"
                                          << "" << "N/A=no;b=NA;c=null;d=001;e=1;";
        QTest::newRow("literal quotes") << "a.tsv" << "x\ta\n\"Cheap, they said\tb\ny\ta\na 12\" pizza\tb\n"
                                        << "" << "x=a;\"Cheap, they said=b;y=a;a 12\" pizza=b;";
        QTest::newRow("quotes that would pair up") << "a.tsv" << "x\ta\n\"Cheap\tb\ny\ta\nsize 12\"\tb\n"
                                                   << "" << "x=a;\"Cheap=b;y=a;size 12\"=b;";
        QTest::newRow("quoted TSV") << "a.tsv" << "\"say \"\"hi\"\"\"\ta\n\"two\nlines\"\tb\nz\ta\n"
                                    << "" << "say \"hi\"=a;two\nlines=b;z=a;";
        QTest::newRow("pairs") << "a.csv" << "q,a,label\nwhy,so,y\nhow,thus,n\n"
                               << "data.text=q data.text_pair=1" << "why|so=y;how|thus=n;";
        QTest::newRow("separator") << "a.csv" << "text,label\na,y|x|y\nb,\nc,x\n"
                                   << "data.label_separator=|" << "a=x+y;b=;c=x;";
        QTest::newRow("label positions") << "a.tsv" << "a\t1,0\nb\t1\n"
                                         << "task=multi_label data.label_names=[joy,fear]" << "a=joy+fear;b=fear;";
        QTest::newRow("numbers as names") << "a.csv" << "text,label\na,1\nb,2\n"
                                          << "data.label_names=[2,1]" << "a=1;b=2;";
        QTest::newRow("flag columns") << "a.csv" << "text,x,y\na,1.0,TRUE\nb,0,\nc,false,1\n"
                                      << "data.label=[x,y]" << "a=x+y;b=;c=y;";
        QTest::newRow("accents saved apart") << "a.csv" << "text,label\na,caf\u00e9\nb,cafe\u0301\nc,tea\n"
                                             << "" << "a=café;b=café;c=tea;";
        QTest::newRow("JSON with CR") << "a.jsonl" << "{\"text\":\"a\",\"label\":1}\r{\"text\":\"b\",\"label\":2}" << ""
                                      << "a=1;b=2;";
        QTest::newRow("JSON numbers") << "a.jsonl" << "{\"text\":\"a\",\"label\":10}\n\n{\"label\":2,\"text\":\"b\"}"
                                      << "" << "a=10;b=2;";
        QTest::newRow("JSON lists") << "a.jsonl"
                                    << "{\"text\":\"a\",\"labels\":[\"x,1\",\"y\"]}\n{\"text\":\"b\",\"labels\":[]}"
                                    << "" << "a=x,1+y;b=;";
        QTest::newRow("JSON dates stay text")
            << "a.jsonl" << "{\"text\":\"a\",\"label\":\"2020-01-01\"}\n{\"text\":\"b\",\"label\":\"2021-01-01\"}" << ""
            << "a=2020-01-01;b=2021-01-01;";
    }
    void reads() { QTEST(labelledRowsOf(loadFetched({})), "expected"); }

    void refuses_data() {
        addFileColumns();
        QTest::newRow("stray delimiter") << "a.csv" << "text,label\n\"a\nb\",x\nc,d,y\ne,x\n"
                                         << "" << "a.csv:4: This row has 3 cells where the others have 2";
        QTest::newRow("short first row") << "a.csv" << "a\nb,x\nc,x\nd,y\n" << "" << "a.csv:1: This row has 1 cell";
        QTest::newRow("open quote") << "a.csv" << "text,label\na,x\n\"b,y\nc,x\n"
                                    << "" << "a.csv:3: A cell opens a quote";
        QTest::newRow("missing column") << "a.csv" << "text,label\na,x\n"
                                        << "data.text=body" << "Its columns are \"text\", \"label\"";
        QTest::newRow("unclear columns") << "a.csv"
                                         << "id,words,kind\n1,some words,x\n2,other words,x\n3,more words,y\n"
                                         << "" << "perhaps to \"words\" and \"kind\"";
        QTest::newRow("one label") << "a.csv" << "text,label\na,x\nb,x\n" << "" << "nothing to tell apart";
        QTest::newRow("bad flag") << "a.csv" << "text,x,y\na,1,0\nb,2,0\n"
                                  << "data.label=[x,y]" << "a.csv:3: The label column \"x\" holds \"2\"";
        QTest::newRow("position past the names") << "a.csv" << "text,label\na,0\nb,2\n"
                                                 << "data.label_names=[x,y]" << "a.csv:3: The label \"2\"";
        QTest::newRow("broken JSON") << "a.jsonl" << "{\"text\":\"a\"}\n\n{\"text\":}\n" << "" << "a.jsonl:3:";
        QTest::newRow("empty") << "a.csv" << "\n" << "" << "no rows";
        QTest::newRow("spreadsheet") << "a.ods" << "PK" << "" << "Save it as .xlsx or .csv";
    }
    void refuses() {
        QFETCH(QString, expected);
        VERIFY_HAS(errorOf([] { loadFetched({}); }), expected);
    }

    void warns_data() {
        addFileColumns();
        QTest::newRow("skipped rows")
            << "a.csv" << "text,label\na,x\n,y\nb,\n ,x\nc,y\n"
            << "" << "skipped 1 row with no label, the first on line 4|a.csv: skipped 2 rows with no text";
        QTest::newRow("near labels") << "a.csv" << "text,label\na,Spam\nb,spam\n"
                                     << "" << "\"Spam\", \"spam\" look alike";
        QTest::newRow("wide letters and a full stop") << "a.csv" << "text,label\na,ｓｐａｍ\nb,spam.\n"
                                                      << "" << "look alike";
        QTest::newRow("error cell") << "a.csv" << "text,label\nx,#DIV/0!\n" + QString("a,0\nb,1\n").repeated(4) << ""
                                    << "Only one row has the label \"#DIV/0!\"";
        QTest::newRow("joined labels") << "a.csv" << "text,label\na,x\nb,y\nc,\"x,y\"\n"
                                       << "" << "set data.label_separator";
        QTest::newRow("data as header") << "a.csv" << "a,x\nb,y\nc,x\n"
                                        << "data.header=true" << "a.csv:1: this row looks like data";
    }
    void warns() {
        QFETCH(QString, expected);
        VERIFY_HAS(join(loadFetched({}).warnings, "|").c_str(), expected);
    }

    void encodingIsNamedNotGuessed() {
        const Sandbox sandbox;
        const auto file = sandbox.write("a.csv", "text,label\nplain,x\ncaf\xe9,y\n");
        VERIFY_HAS(errorOf([&] { loadTrainingFile(file); }), "a.csv:3: This is not UTF-8 text");
        QCOMPARE(labelledRowsOf(loadTrainingFile(file, {"data.encoding=windows-1252"})), "plain=x;café=y;");
    }

    void lineBreaksInQuotesSurviveInALargeFile() {
        const Sandbox sandbox;
        const auto textOf = [](int row) {
            return std::format("row {} has a break{}and goes on after it", row, row % 2 == 0 ? "\n" : "\r\n");
        };
        std::string contents = "text,label\n";
        for (int row = 0; row < 60'000; ++row) contents += std::format("\"{}\",{}\n", textOf(row), row % 3);
        const auto rows = loadTrainingFile(sandbox.write("a.csv", contents)).train;
        QCOMPARE(rows.size(), 60'000U);
        for (int row = 0; row < 60'000; ++row) QCOMPARE(rows[row].text, textOf(row));
        VERIFY_HAS(errorOf([&] { loadTrainingFile(sandbox.write("a.csv", contents + "x,y,z\n")); }), "a.csv:120002:");
    }

    void readsParquet() {
        const Sandbox sandbox;
        writeParquet(
            sandbox / "a.parquet",
            R"([{"text": "é", "labels": [10, 2]}, {"text": null, "labels": [2]}, {"text": "b", "labels": []}])");
        QCOMPARE(labelledRowsOf(loadTrainingFile(sandbox / "a.parquet")), "é=2+10;b=;");
    }

    void labelOnlyInValidationNeedsListing() {
        const Sandbox sandbox;
        const auto train = sandbox.write("train.csv", "text,label\na,bus\nb,tram\n");
        const auto valid = "data.valid=" + sandbox.write("valid.csv", "text,label\na,bus\n\nb,ferry\n").string();
        VERIFY_HAS(errorOf([&] { loadTrainingFile(train, {valid}); }), "valid.csv:4: The label \"ferry\"");
        const auto names = "data.label_names=" + sandbox.write("names.txt", "bus\r\ntram\r\nferry\r\n").string();
        QCOMPARE(loadTrainingFile(train, {valid, names}).warnings, Strings{"No training row has the label \"ferry\""});
    }

    void splitIsSeededAndStratified() {
        Examples all;
        for (int row = 0; row < 101; ++row) all.push_back({.labels = {row == 100 ? 2 : row / 80}, .line = row});
        std::set<std::int64_t> firstHeldOut;
        for (int seed = 0; seed < 50; ++seed) {
            auto rows = all;
            const auto held = holdOut(rows, 3, 0.5, seed);
            QCOMPARE(rows.size() + held.size(), all.size());
            const auto counts = labelCounts(held, 3);
            QVERIFY(std::abs(counts[0] - 40) <= 1 && std::abs(counts[1] - 10) <= 1 && counts[2] == 0);
            rows = all;
            QVERIFY(std::ranges::equal(held, holdOut(rows, 3, 0.5, seed), {}, &Example::line, &Example::line));
            firstHeldOut.insert(held.front().line);
        }
        QVERIFY(firstHeldOut.size() > 1);
    }

    void textsToLabelMayBeAPlainList() {
        const Sandbox sandbox;
        Strings warnings;
        const DataConfig trained{.text = {Column("review")}, .label = {Column("mood")}, .header = true};
        const auto lines = loadTexts(sandbox.write("a.txt", "first, of two\nsecond, of two\n"), trained, warnings);
        QCOMPARE(lines.size(), 2U);
        QCOMPARE(lines[0].text, "first, of two");
        QCOMPARE(loadTexts(sandbox.write("a.csv", "Review\nonly\n"), trained, warnings).at(0).text, "only");
        QCOMPARE(loadTexts(sandbox.write("b.csv", "id,review\n1,\n2,x\n"), trained, warnings).size(), 2U);
    }

    void proposesAConfiguration() {
        const Sandbox sandbox;
        sandbox.write("moods/dev.tsv", "");
        const auto file = sandbox.write(
            "moods/train.tsv",
            "quite a long text\t1\tid1\nanother long text\t2\tid2\nand one more\t1,2\tid3\nthe last\t1\tid4\n");
        QCOMPARE(proposeConfig(file),
                 "name: moods\ndata:\n  train: train.tsv\n  valid: dev.tsv\n  text: 0\n  label: 1\n"
                 "  label_separator: \",\"\n  header: false\ntrain:\n  recipe: auto\n");
    }
};

TRAINYARD_SUITE(DataTest)

}

#include "data_test.moc"

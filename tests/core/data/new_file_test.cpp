#include "core/config/config_file.h"
#include "core/data/text_parts.h"
#include "tests/support/data_files.h"
#include "tests/support/suite.h"

#include <format>

namespace trainyard::tests {
namespace {

// Trains on the fetched `trained` with its `settings`, and reads `contents` to predict: "text;" for each row.
QString fetchedTexts(Strings& warnings) {
    QFETCH(QByteArray, trained);
    QFETCH(QByteArray, contents);
    QFETCH(QString, settings);
    QFETCH(QString, file);
    const Sandbox sandbox;
    auto run = loadTrainingFile(sandbox.write("trained.csv", trained.toStdString()),
                                {"data={" + settings.toStdString() + "}"});
    run.settings.labelNames.names = run.labels.names;  // as a loaded model passes them
    std::string texts;
    for (const auto& row : loadTexts(sandbox.write(file.toStdString(), contents.toStdString()), run.settings, warnings))
        texts += row.text + ";";
    return QString::fromStdString(texts);
}

struct Trained {
    QByteArray contents;
    QString settings;

    void add(const char* name, const char* file, const QByteArray& predicted, const char* expected) const {
        QTest::newRow(name) << contents << settings << file << predicted << expected;
    }
};

const Trained cleanRun{"text,label\na,x\nb,y\n", ""};
const Trained windowsRun{"text,label\ncaf\xe9,x\nb,y\n", "encoding: windows-1252"};
const Trained titledRun{"Export\nMay\ntext,label\na,x\nb,y\n", "skip_rows: 2"};
const Trained headerlessRun{"a b c,x\nd e f,y\ng h i,x\n", ""};
const Trained skippingRun{"words,kind\nunit,none\na b c,x\nd e f,y\ng h i,x\n", "skip_rows: 2, header: false"};
const Trained semicolonRun{"text;label\na;x\nb;y\n", "delimiter: ';'"};
const Trained labelFirstRun{"x,a b c\ny,d e f\nx,g h i\n", "text: 1, label: 0, header: false"};
const Trained germanRun{"Beschwerde;Art\na;x\nb;y\n", "text: Beschwerde, label: Art"};
const Trained positionRun{"headline,text,label\na,b,x\nc,d,y\n", "text: 0, label: 2"};

void addRunColumns() {
    QTest::addColumn<QByteArray>("trained");
    QTest::addColumn<QString>("settings");
    QTest::addColumn<QString>("file");
    QTest::addColumn<QByteArray>("contents");
    QTest::addColumn<QString>("expected");
}

}

// A file to predict is read as the run's were, unless it contradicts that.
class NewFileTest : public QObject {
    Q_OBJECT

private slots:
    void reads_data() {
        addRunColumns();
        windowsRun.add("in the same encoding", "p.csv", "text\ncaf\xe9\n", "café;");
        windowsRun.add("ASCII", "p.csv", "text\ntea\n", "tea;");
        windowsRun.add("UTF-8 with its mark", "p.csv", "\ufefftext\ncafé\n", "café;");
        titledRun.add("with the same title", "p.csv", "Export\nJune\ntext,label\none,x\n", "one;");
        titledRun.add("with no title", "p.csv", "text\none\ntwo\nthree\n", "one;two;three;");
        titledRun.add("a list after a title", "p.txt", "one\ntwo\nthree\n", "one;two;three;");
        headerlessRun.add("with no header again", "p.csv", "one,x\ntwo,x\n", "one;two;");
        headerlessRun.add("a header after none", "p.csv", "id,text\n1,one\n2,two\n", "one;two;");
        headerlessRun.add("keys after no header", "p.jsonl", "{\"id\": 1, \"text\": \"one\"}", "one;");
        headerlessRun.add("a label that is called review", "p.csv", "one,review\ntwo,review\n", "one;two;");
        headerlessRun.add("a .txt with the labels", "p.txt", "one;x\ntwo;x\n", "one;two;");
        skippingRun.add("with the same preamble", "p.csv", "words,kind\nunit,none\na,x\nb,x\nc,x\nd,x\ne,x\n",
                        "a;b;c;d;e;");
        semicolonRun.add("another delimiter", "p.csv", "id,text\n1,one\n", "one;");
        positionRun.add("the same header", "p.csv", "headline,text\none,two\n", "one;");
        positionRun.add("the columns in another order", "p.csv", "text,headline\none,two\n", "two;");
        positionRun.add("no header after one", "p.csv", "the first one here,two\nthe second,three\n",
                        "the first one here;the second;");
        cleanRun.add("tabs under a title", "p.txt", "Export\nMay\nid\ttext\n1\tone\n", "one;");
        cleanRun.add("another usual name", "p.csv", "Review\none\n", "one;");
        cleanRun.add("a title above one column", "p.csv", "Export\n\ntext\none\n", "one;");

        cleanRun.add("an empty text", "p.csv", "text\none\n\"\"\nthree\n\"\"\n", "one;;three;;");
        cleanRun.add("blank lines in a list", "p.txt", "\none\r\n  \r\nthree\n\n", ";one;;three;");
        cleanRun.add("a row of empty cells", "p.csv", "\nid,text\n1,one\n,\n\n3,three\n,\n", "one;;three;");
        cleanRun.add("a missing key", "p.jsonl", "{\"text\": \"one\"}\n{}\n{\"text\": null}\n", "one;;;");
        cleanRun.add("an array of texts", "p.json", R"(["one", null, "three"])", "one;;three;");
        cleanRun.add("fastText", "p.txt", "__label__x one\n\n__label__y three\n", "one;;three;");
    }
    void reads() {
        Strings warnings;
        QTEST(fetchedTexts(warnings), "expected");
    }

    void needsNoWarning_data() {
        addRunColumns();
        headerlessRun.add("labels that do not repeat", "p.txt", "it is late;x\nit is gone;y\n",
                          "it is late;it is gone;");
        headerlessRun.add("one labelled line", "p.txt", "it is late, x\n", "it is late;");
        headerlessRun.add("labels left empty", "p.txt", "it is late;\nit is gone;\n", "it is late;it is gone;");
        labelFirstRun.add("labels first", "p.txt", "x,it is late\ny,it is gone\n", "it is late;it is gone;");
        headerlessRun.add("a short first text", "p.csv", "Thanks,x\nit is late,y\n", "Thanks;it is late;");
        headerlessRun.add("commas in a list", "p.txt", "it is late, again\nit is gone, again\n",
                          "it is late, again;it is gone, again;");
        cleanRun.add("a tab in a list", "p.txt", "it is late\nit is\tgone\nit is here\n",
                     "it is late;it is\tgone;it is here;");
        cleanRun.add("a tab in the first line", "p.txt", "the bus is\tlate\nit is gone\nit is here\n",
                     "the bus is\tlate;it is gone;it is here;");
        cleanRun.add("a comma in a number", "p.txt", "it costs 1,000 dollars\n", "it costs 1,000 dollars;");
        cleanRun.add("quote marks in a list", "p.txt", "\"Late\" is the word\nit is gone\n",
                     "\"Late\" is the word;it is gone;");
    }
    void needsNoWarning() {
        Strings warnings;
        QTEST(fetchedTexts(warnings), "expected");
        QCOMPARE(warnings, Strings());
    }

    // What is expected is the texts, and after a bar some of the warning.
    void readsWithAWarning_data() {
        addRunColumns();
        cleanRun.add("a question for a header", "p.csv", "How was the ride?\nit is late\n",
                     "How was the ride?;it is late;|Set data.header to true");
        cleanRun.add("a number for a header", "p.csv", "0\nit is late\n", "0;it is late;|Set data.header to true");
        cleanRun.add("a .txt that may be a table", "p.txt", "1,it is late\n2,it is gone\n",
                     "1,it is late;2,it is gone;|Set data.delimiter and data.text");
        headerlessRun.add("a name above labels", "p.csv", "What they said,kind\nit is late,x\nit is gone,y\n",
                          "What they said;it is late;it is gone;|Set data.header to true");
        headerlessRun.add("keys by position", "p.jsonl", R"({"author": "Ann Lee", "said": "too late"})",
                          "Ann Lee;|\"author\" is read");
        headerlessRun.add("longer texts beside", "p.csv", "Ann Lee,x,it is late\nBo Chen,y,it is gone\n",
                          "Ann Lee;Bo Chen;|Set data.text, perhaps to 2");
        cleanRun.add("a blank line between objects", "p.jsonl", "{\"text\": \"one\"}\n\n{\"text\": \"three\"}\n\n",
                     "one;three;|passed over 1 line");
        headerlessRun.add("one row with a placeholder", "p.csv", "it is late, ?\n",
                          "it is late;|before the punctuation");
        germanRun.add("a column called text", "p.csv", "id,text\n1,one\n", "one;|no column \"Beschwerde\"");
    }
    void readsWithAWarning() {
        QFETCH(QString, expected);
        Strings warnings;
        QCOMPARE(fetchedTexts(warnings), expected.section('|', 0, 0));
        VERIFY_HAS(QString::fromStdString(join(warnings, "\n")), expected.section('|', 1));
    }

    void refuses_data() {
        addRunColumns();
        windowsRun.add("UTF-8", "p.csv", "text\ncafé\n", "Set data.encoding");
        skippingRun.add("rows where the preamble was", "p.csv", "one,x\ntwo,y\nthree,x\n", "Set data.skip_rows to 0");
        skippingRun.add("a list where the preamble was", "p.txt", "one\ntwo\nthree\n", "Set data.skip_rows to 0");
        headerlessRun.add("labels where the texts were", "p.csv", "x,it came too late\nx,it never came\n",
                          "Set data.text, perhaps to 1");
        cleanRun.add("the name as a value", "p.csv", "id,type,note\n1,text,hello\n2,text,bye\n",
                     "has no column \"text\"");
        Trained{"text\tlabel\na\tx\nb\ty\n", "delimiter: tab, quote: none"}.add("quoted cells", "p.csv",
                                                                                "text\n\"a\nb\"\n", "Set data.quote");
        semicolonRun.add("another delimiter and no header", "p.csv", "1,one\n2,two\n", "Set data.delimiter");
        headerlessRun.add("ids where the texts were", "p.csv", "17,it came too late\n18,it never came\n",
                          "Set data.text, perhaps to 1");
        headerlessRun.add("an unknown header", "p.csv", "complaint,kind\nit came too late,x\nit never came,y\n",
                          "Set data.header");
        headerlessRun.add("ids under a long header", "p.csv", "Ticket ID,What they said\n1,it is late\n2,it is gone\n",
                          "Set data.text, perhaps to 1");
        headerlessRun.add("names where the texts were", "p.csv", "Ann Lee,it is late\nBo Chen,it is gone\n",
                          "Set data.text, perhaps to 1");
        headerlessRun.add("dates where the texts were", "p.jsonl",
                          R"({"date": "2024-01-01 10:00", "said": "it is late"})", "Set data.text, perhaps to 1");
        headerlessRun.add("texts that would be cut", "p.csv", "it is late, again\nit is gone, sadly\n",
                          "Set data.delimiter to tab");
        cleanRun.add("commas under one name", "p.csv", "text\nit is late, again\nit is gone, sadly\n",
                     "The header has 1 cell");
        cleanRun.add("a .txt with an unknown header", "p.txt", "id,feedback\n1,it is late\n2,it is gone\n",
                     "Set data.text");
        cleanRun.add("a torn row among tabs", "p.txt", "id\ttext\n1\tone\n2\tt\two\n", "This row has 3 cells");
        cleanRun.add("only ids", "p.csv", "id\n1\n2\n", "Set data.header");
        cleanRun.add("an unknown name above texts", "p.csv", "Complaint\nit came too late\nit never came\n",
                     "Set data.header");
    }
    void refuses() {
        QFETCH(QString, expected);
        Strings warnings;
        VERIFY_HAS(errorOf([&] { fetchedTexts(warnings); }), expected);
    }

    void folderOfDocumentsGetsAWarning() {
        const Sandbox sandbox;
        const DataConfig run{.text = {Column("text")}};
        sandbox.write("documents/a.txt", "it is late\nit is slow\n");
        Strings warnings;
        QCOMPARE(loadTexts(sandbox / "documents", run, warnings).size(), 2U);
        QCOMPARE(warnings, Strings());
        sandbox.write("documents/b.txt", "it is gone\nit is here\n");
        QCOMPARE(loadTexts(sandbox / "documents", run, warnings).size(), 4U);
        VERIFY_HAS(QString::fromStdString(join(warnings, "\n")), "read line by line");
    }

    void settingForTheFileIsNotOverruled() {
        const Sandbox sandbox;
        const DataConfig run{.text = {Column("text")},
                             .header = false,
                             .encoding = "windows-1252",
                             .keysSetForFile = {"data.header", "data.encoding"}};
        Strings warnings;
        const auto rows = loadTexts(sandbox.write("p.csv", "text\né\n"), run, warnings);
        QVERIFY(rows.size() == 2 && rows[0].text == "text" && rows[1].text == "Ã©");
    }

    void largeFileComesInPartsWithEveryRow_data() {
        QTest::addColumn<QString>("file");
        for (const char* file : {"p.csv", "p.jsonl", "p.parquet"}) QTest::newRow(file) << file;
    }
    void largeFileComesInPartsWithEveryRow() {
        QFETCH(QString, file);
        const auto padding = join(Strings(100, "é\n"), "");
        Strings texts;
        std::string csv = "text,id\r\n";
        Strings lines;
        for (int row = 0; row < 12'000; ++row) {
            const auto& text = texts.emplace_back(row % 7 == 3 ? "" : std::format("{} {}", row, padding));
            csv += text.empty() ? ",\r\n" : std::format("\"{}\",{}\r\n", text, row);
            lines.push_back(text.empty() ? "{}" : std::format(R"({{"text": "{}"}})", replaced(text, "\n", "\\n")));
        }
        const Sandbox sandbox;
        const auto path = sandbox.write(file.toStdString(), file == "p.csv" ? csv : join(lines, "\n"));
        if (file == "p.parquet") writeParquet(path, "[" + join(lines, ",") + "]");

        Strings warnings;
        Strings read;
        std::size_t largestPart = 0;
        loadTextsInParts(path, {.text = {Column("text")}}, warnings, [&](Examples part) {
            largestPart = std::max(largestPart, part.size());
            for (auto& row : part) read.push_back(std::move(row.text));
        });
        QVERIFY(read == texts);
        QVERIFY(largestPart < texts.size() / 2);
        QCOMPARE(warnings, Strings());
    }
};

TRAINYARD_SUITE(NewFileTest)

}

#include "new_file_test.moc"

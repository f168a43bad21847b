#include "core/base/files.h"
#include "core/data/table.h"
#include "tests/support/data_files.h"
#include "tests/support/suite.h"
#include "tests/support/workbook_file.h"

namespace trainyard::tests {

class WorkbookTest : public QObject {
    Q_OBJECT

private slots:
    void cellHasTheTextThatASpreadsheetShows_data() {
        QTest::addColumn<QString>("cell");
        QTest::addColumn<QString>("expected");
        QTest::newRow("shared") << R"(<c t="s"><v>0</v></c>)" << "fish & chips";
        QTest::newRow("in runs, with a reading aid") << R"(<c t="s"><v>1</v></c>)" << "so 東京";
        QTest::newRow("escapes") << R"(<c t="inlineStr"><is><t>a_x000D_b_x005F_x0041_</t></is></c>)" << "a\rb_x0041_";
        QTest::newRow("a formula's result") << R"(<c t="str"><f>LOWER(B1)</f><v>bus</v></c>)" << "bus";
        QTest::newRow("a number") << "<c><v>4.0999999999999996</v></c>" << "4.1";
        QTest::newRow("a whole number") << R"(<c t="n" s="3"><v>100000</v></c>)" << "100000";
        QTest::newRow("an id shown with zeros") << R"(<c s="4"><v>7</v></c>)" << "007";
        QTest::newRow("a long id") << "<c><v>12345678901234567</v></c>" << "12345678901234567";
        QTest::newRow("a long id, as Excel stores it") << "<c><v>1.23456789012345E+18</v></c>" << "1234567890123450000";
        QTest::newRow("a truth value") << R"(<c t="b"><v>0</v></c>)" << "FALSE";
        // Day 45292 is the first of 2024, as DATEVALUE gives it.
        QTest::newRow("a date") << R"(<c s="1"><v>45292</v></c>)" << "2024-01-01";
        QTest::newRow("a time in a format of its own") << R"(<c s="2"><v>45292.75</v></c>)" << "2024-01-01 18:00:00";
        QTest::newRow("prefixed names") << R"(<x:c t="s"><x:v>0</x:v></x:c>)" << "fish & chips";
    }
    void cellHasTheTextThatASpreadsheetShows() {
        QFETCH(QString, cell);
        const Sandbox sandbox;
        writeWorkbook(sandbox / "a.xlsx",
                      {.sheets = {{"One", "<sheetData><row>" + cell.toStdString() + "</row></sheetData>"}},
                       .sharedTexts =
                           "<si><t>fish &amp; chips</t></si>"
                           "<si><r><t>so</t></r><r><t> </t></r><r><t>東京</t></r><rPh><t>トウ</t></rPh></si>",
                       .styles = R"(<numFmts><numFmt numFmtId="164" formatCode="d/m/yy h:mm"/>)"
                                 R"(<numFmt numFmtId="166" formatCode="000"/>)"
                                 R"(<numFmt numFmtId="165" formatCode="[Red]0 &quot;days&quot;"/></numFmts><cellXfs>)"
                                 R"(<xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/>)"
                                 R"(<xf numFmtId="166"/></cellXfs>)"});
        QTEST(QString::fromStdString(readTable(sandbox / "a.xlsx", {}).columns.at(0).cells.at(0)), "expected");
    }

    void earlierRunsKeepTheirNumbers() {
        const Sandbox sandbox;
        writeWorkbook(sandbox / "a.xlsx",
                      {.sheets = {{"One", "<sheetData><row><c><v>1E+16</v></c></row></sheetData>"}}});
        const auto cellIn = [&](std::int64_t version) {
            DataConfig format;
            format.readingVersion = version;
            return readTable(sandbox / "a.xlsx", format).columns.at(0).cells.at(0);
        };
        QCOMPARE(cellIn(2), "1e+16");
        QCOMPARE(cellIn(3), "10000000000000000");
    }

    void titleGapsAndMergedLabelsReadAsAPlainTable() {
        const Sandbox sandbox;
        writeWorkbook(
            sandbox / "a.xlsx",
            {.sheets = {{"One", sheetOf(",Rides in May\n\n,text,label\n,one,bus\n,two,\n\n,three,tram") +
                                    R"(<mergeCells><mergeCell ref="B1:C1"/><mergeCell ref="C4:C5"/></mergeCells>)"}}});
        const auto dataset = loadTrainingFile(sandbox / "a.xlsx");
        QCOMPARE(labelledRowsOf(dataset), "one=bus;two=bus;three=tram;");
        QCOMPARE(dataset.train.back().line, 7);
        Strings warnings;
        QCOMPARE(loadTexts(sandbox / "a.xlsx", dataset.settings, warnings).size(), 4U);
    }

    void sheetIsChosenByNameUnlessOnlyOneHasData() {
        const Sandbox sandbox;
        const auto file = sandbox / "a.xlsx";
        WorkbookParts parts{.sheets = {{"Empty", "<sheetData/>"},
                                       {"May", sheetOf("text,label\none,bus\ntwo,tram")},
                                       {"June", sheetOf("text,label\nthree,tram\nfour,bus"), true}}};
        writeWorkbook(file, parts);
        QCOMPARE(labelledRowsOf(loadTrainingFile(file)), "one=bus;two=tram;");
        parts.sheets[2].isHidden = false;
        writeWorkbook(file, parts);
        VERIFY_HAS(errorOf([&] { loadTrainingFile(file); }), R"(Set data.sheet to one of "May", "June")");
        VERIFY_HAS(errorOf([&] { loadTrainingFile(file, {"data.sheet=July"}); }), R"(no sheet "July")");
        const auto dataset =
            loadTrainingFile(file, {"data.sheet=may", "data.valid=" + file.string(), "data.valid_layout.sheet=June"});
        QCOMPARE(labelledRowsOf(dataset.valid, dataset.labels), "three=tram;four=bus;");
    }

    void damageAndSizeAreRefused() {
        const Sandbox sandbox;
        const auto file = sandbox / "a.xlsx";
        const auto errorFor = [&](const WorkbookParts& parts) {
            writeWorkbook(file, parts);
            return errorOf([&] { readTable(file, {}); });
        };
        VERIFY_HAS(errorFor({.sheets = {{"One", R"(<sheetData><row><c t="s"><v>7</v></c></row></sheetData>)"}}}),
                   "a.xlsx:1: A cell in this row is damaged");
        VERIFY_HAS(errorFor({.sheets = {{"One", "<sheetData>"}}}), "is not valid XML");
        const auto rows = join(Strings(400, R"(<row><c t="s"><v>0</v></c></row>)"), "");
        VERIFY_HAS(errorFor({.sheets = {{"One", "<sheetData>" + rows + "</sheetData>"}},
                             .sharedTexts = "<si><t>" + std::string(1'000'000, 'a') + "</t></si>"}),
                   "over 300 MB");

        writeWorkbook(file, {.sheets = {{"One", sheetOf("text,label\none,bus")}}});
        const auto whole = readFile(file);
        writeFile(file, replaced(whole, "bus", "bug"));
        VERIFY_HAS(errorOf([&] { readTable(file, {}); }), "cannot be unpacked");
        writeFile(file, whole.substr(0, whole.size() / 2));
        VERIFY_HAS(errorOf([&] { readTable(file, {}); }), "not a whole .xlsx workbook");
    }
};

TRAINYARD_SUITE(WorkbookTest)

}

#include "workbook_test.moc"

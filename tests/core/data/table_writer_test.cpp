#include "core/data/columns.h"
#include "core/data/writers/table_writer.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

namespace trainyard::tests {
namespace {

std::string writtenTable(TableFormat format, const OutputColumns& columns, const std::vector<Strings>& rows) {
    std::string text;
    const auto writer = makeTableWriter(format, columns, [&](std::string_view bytes) { text += bytes; });
    writer->add(rows);
    writer->finish();
    return text;
}

}

class TableWriterTest : public QObject {
    Q_OBJECT

private slots:
    void textComesBackAsItWentIn_data() {
        QTest::addColumn<QString>("name");
        for (const auto* name : {"t.csv", "t.tsv", "t.csv.gz", "t.jsonl", "t.json.gz", "t.parquet", "t.xlsx"})
            QTest::newRow(name) << name;
    }
    void textComesBackAsItWentIn() {
        QFETCH(QString, name);
        const Strings texts{"007",        "12345678901234567890123",
                            "1e5",        "1.50",
                            "null",       "a,\"b\"\tc",
                            "two\nlines", "<b>&amp;",
                            "_x0041_",    "é 字 🚂",
                            "-5",         "\x01"};
        const Sandbox sandbox;
        const auto file = sandbox / name.toStdString();
        writeTableFile(file, {{.name = "id"}, {.name = "text"}}, [&](TableWriter& writer) {
            for (const auto& text : texts) writer.add({{text, "some words"}});
        });
        const DataConfig format{.header = true};
        auto table = readTable(file, format);
        settleHeader(table, format);
        QCOMPARE(columnNamesOf(table), (Strings{"id", "text"}));
        QCOMPARE(table.columns[0].cells, texts);
    }

    void typesAndListsAreWrittenAsTheFormatHasThem() {
        const OutputColumns columns{{.name = "n", .type = CellType::Integer},
                                    {.name = "x", .type = CellType::Real},
                                    {.name = "ok", .type = CellType::Boolean},
                                    {.name = "tags", .holdsLists = true}};
        const std::vector<Strings> rows{{"9007199254740993", "1.50", "TRUE", join({"a", "{\"b\":1}"}, listSeparator)},
                                        {"", "", "", ""}};
        QCOMPARE(writtenTable(TableFormat::JsonLines, columns, rows),
                 "{\"n\":9007199254740993,\"x\":1.50,\"ok\":true,\"tags\":[\"a\",{\"b\":1}]}\n"
                 "{\"n\":null,\"x\":null,\"ok\":null,\"tags\":[]}\n");
        QCOMPARE(writtenTable(TableFormat::Csv, columns, rows),
                 "n,x,ok,tags\n9007199254740993,1.50,TRUE,\"[\"\"a\"\",{\"\"b\"\":1}]\"\n,,,\n");
    }

    void columnThatItsTypeWouldChangeIsText() {
        const auto typeOf = [](CellType type, const Strings& cells) {
            return outputColumnOf({.cells = cells, .type = type}).type;
        };
        using enum CellType;
        QCOMPARE(typeOf(Integer, {"7", "", "-9223372036854775808"}), Integer);
        QCOMPARE(typeOf(Integer, {"7", "007"}), Text);
        QCOMPARE(typeOf(Integer, {"9223372036854775808"}), Text);
        QCOMPARE(typeOf(Real, {"1.5", "2", "1e+20"}), Real);
        QCOMPARE(typeOf(Real, {"1.5", "9007199254740993"}), Text);
        QCOMPARE(typeOf(Real, {"2024-01-31"}), Text);
        QCOMPARE(typeOf(Unknown, {"7"}), Text);
    }

    void namesAreMadeDistinct() {
        Strings names;
        for (const auto& column : outputColumnsOf({.columns = {{.name = "a"}, {}, {.name = "a"}}}))
            names.push_back(column.name);
        QCOMPARE(names, (Strings{"a", "column_2", "a_2"}));
    }

    void delimitedTextHasNoFormulasAndNoEmptyLines() {
        QCOMPARE(writtenTable(TableFormat::Csv, {{.name = "=A1"}}, {{"@x"}, {""}}), "'=A1\n'@x\n\"\"\n");
    }

    void failureKeepsTheOldFile() {
        for (const auto* name : {"old.csv", "old.parquet", "old.xlsx"}) {
            const Sandbox sandbox;
            const auto file = sandbox.write(name, "mine");
            const auto stopMidway = [](TableWriter& writer) {
                writer.add({{"one"}});
                throw Stopped();
            };
            QCOMPARE(errorOf<Stopped>([&] { writeTableFile(file, {{.name = "a"}}, stopMidway); }), "Stopped");
            QCOMPARE(readFile(file), "mine");
            QCOMPARE(namesIn(sandbox / ""), std::set<std::string>{name});
        }
    }

    void workbookRefusesWhatItCannotHold() {
        QCOMPARE(errorOf([] { checkTableFits("a.xlsx", 1'048'575, 16'384); }), "no error");
        VERIFY_HAS(errorOf([] { checkTableFits("a.xlsx", 1'048'576, 1); }), "at most 1,048,575 rows");
        VERIFY_HAS(errorOf([] { checkTableFits("a.xlsx", 1, 16'385); }), "16,384 columns");
        const Sandbox sandbox;
        const auto writeText = [&](std::size_t characters) {
            writeTableFile(sandbox / "a.xlsx", {{.name = "a"}},
                           [&](TableWriter& writer) { writer.add({{join(Strings(characters, "é"), "")}}); });
        };
        QCOMPARE(errorOf([&] { writeText(32'767); }), "no error");
        VERIFY_HAS(errorOf([&] { writeText(32'768); }), "at most 32,767 characters");
    }
};

TRAINYARD_SUITE(TableWriterTest)

}

#include "table_writer_test.moc"

#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/config/config_file.h"
#include "core/data/dataset.h"
#include "core/tasks/file_view.h"
#include "core/tasks/loading.h"
#include "core/tasks/proposal.h"
#include "core/tasks/remembered_choices.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/workbook_file.h"

#include <format>

namespace trainyard::tests {

class FileViewTest : public QObject {
    Q_OBJECT

    // `pattern` has the row's number for {0}, and one of two labels for {1}.
    static std::string rowsLike(std::string_view pattern, int count = 24) {
        std::string rows;
        for (int i = 0; i < count; ++i) {
            const char* label = i % 2 == 0 ? "bus" : "tram";
            rows += std::vformat(pattern, std::make_format_args(i, label)) + '\n';
        }
        return rows;
    }

    static FileView viewOf(const FileRequest& request, std::map<std::string, std::string> settings = {}) {
        return viewFile(request, {.settings = std::move(settings)}, Extent::Whole);
    }

    static std::string rolesOf(const FileView& view) {
        Strings roles;
        for (std::size_t column = 0; column < view.references.size(); ++column)
            roles.push_back(view.roles.keyOf(column).empty() ? "-" : view.roles.keyOf(column).substr(5));
        return join(roles, " ");
    }

    static FileView afterPicking(const FileRequest& request, const FileView& view, std::size_t column,
                                 const std::string& key) {
        auto choices = view.choices;
        chooseRoles(choices, view, withRole(view, view.roles, column, key));
        return viewFile(request, choices, Extent::Whole);
    }

    static Dataset trainedOn(const std::filesystem::path& file, const FileView& view) {
        return loadDataset(parseConfig(proposeConfig(file, importedFile({file}, view).choices), file));
    }

    static FileRequest toPredict(const std::filesystem::path& file, const std::string& settings) {
        return {file, FileUse::Predict, parseConfig(settings, {})};
    }

private slots:
    void cleanFileNeedsNoAttention() {
        const Sandbox sandbox;
        const auto view = viewOf({sandbox.write("a.csv", "id;body;mood\n" + rowsLike("{0};ride number {0};{1}"))});
        QVERIFY(!view.needsAttention() && view.isWhole && view.firstRows.hasHeader);
        QCOMPARE(rolesOf(view), "- text label");
        QCOMPARE(view.format.delimiter, ';');
        QCOMPARE(view.rows, 24);
        QCOMPARE(view.task, "single_label");
    }

    void encodingIsAskedForAndNeverGuessed() {
        const Sandbox sandbox;
        const auto file =
            sandbox.write("a.csv", "text,label\n" + rowsLike("ride {0},{1}", 300) + "caf\xe9 \x80 5,bus\n");
        const auto unread = viewOf({file});
        QVERIFY(!unread.isUsable && unread.showsLines);
        QCOMPARE(unread.problem->key, "data.encoding");
        QCOMPARE(unread.firstRows.lines.back(), 302);
        QCOMPARE(unread.firstRows.columns.at(0).cells.back(), "caf\xe9 \x80 5,bus");

        const auto read = viewOf({file}, {{"data.encoding", "windows-1252"}});
        QVERIFY(!read.needsAttention());
        QCOMPARE(read.beyondAscii->line, 302);
        QCOMPARE(read.beyondAscii->text, "café € 5");
        const auto dataset = trainedOn(file, read);
        QCOMPARE(std::ranges::count(dataset.train, "café € 5", &Example::text) +
                     std::ranges::count(dataset.valid, "café € 5", &Example::text),
                 1);
    }

    void faultBeyondTheStartShowsInTheWhole() {
        const Sandbox sandbox;
        const auto file =
            sandbox.write("a.csv", "text,label\n" + rowsLike("a rather long ride with the number {0},{1}", 60'000) +
                                       "one,cell,too many\n");
        const auto start = viewFile({file}, {}, Extent::Start);
        QVERIFY(!start.isWhole && !start.problem && start.firstRows.rows() == 200);
        const auto whole = viewOf({file});
        QCOMPARE(whole.problem->line, 60'002);
        QCOMPARE(whole.firstRows.columns.at(0).cells.back(), "one,cell,too many");
    }

    void workbookShowsASheetAndOffersTheOthers() {
        const Sandbox sandbox;
        const auto file = sandbox / "a.xlsx";
        writeWorkbook(file, {.sheets = {{"Cover", sheetOf("Tickets,2024\nMade by,Ann\nDo not share,\n")},
                                        {"May", sheetOf("text,label\n" + rowsLike("may {0},{1}"))},
                                        {"2024", sheetOf("label,text\n" + rowsLike("{1},june {0}"))}}});
        const auto first = viewOf({file});
        QVERIFY(first.isGuess && first.isUsable);
        QCOMPARE(first.format.sheets, (Strings{"Cover", "May", "2024"}));
        QCOMPARE(first.firstRows.columns.at(0).cells.at(0), "may 0");

        auto choices = importedFile({file}, first).choices;
        choices.choose("data.sheet", "\"2024\"");
        const auto second = viewFile({file}, choices, Extent::Whole);
        QCOMPARE(rolesOf(second), "label text");
        QVERIFY(trainedOn(file, second).train.at(0).text.starts_with("june"));
    }

    void rolesAreGuessedAndCanBeMoved() {
        const Sandbox sandbox;
        std::string rows = "2,team,kind\n";
        for (int i = 0; i < 30; ++i) rows += std::format("what about ride {},t{},k{}\n", i, i % 2, i % 3);
        const FileRequest request{sandbox.write("a.csv", rows)};
        const auto guessed = viewOf(request);
        QVERIFY(guessed.isGuess && guessed.isUsable);
        QCOMPARE(rolesOf(guessed), "text label -");
        const auto moved = afterPicking(request, guessed, 2, "data.label");
        QCOMPARE(rolesOf(moved), "text - label");
        QCOMPARE(trainedOn(request.file, moved).labels.names, (Strings{"k0", "k1", "k2"}));

        const auto writing = afterPicking(request, moved, 1, "data.target");
        QCOMPARE(rolesOf(writing) + ' ' + writing.task, "text target - generation");
        const auto textless = afterPicking(request, moved, 0, "");
        QVERIFY(!textless.isUsable && textless.problem->key == "data.text");
        QVERIFY(afterPicking(request, moved, 2, "").lacksLabels);
    }

    void columnsOfFlagsShareTheRole() {
        const Sandbox sandbox;
        std::string rows = "text,late,dirty,full\n";
        for (int i = 0; i < 30; ++i) rows += std::format("ride {},{},{},{}\n", i, i % 2, i / 2 % 2, i / 4 % 2);
        const FileRequest request{sandbox.write("a.csv", rows)};
        const auto fewer = afterPicking(request, viewOf(request), 2, "");
        QCOMPARE(trainedOn(request.file, fewer).labels.names, (Strings{"late", "full"}));
        QCOMPARE(rolesOf(afterPicking(request, fewer, 2, "data.label")), "text label label label");
    }

    void fileWithNoLabelsIsOneToLabel() {
        const Sandbox sandbox;
        const auto texts = rowsLike("when does ride {0} leave");
        for (const auto& [name, contents] : std::map<std::string, std::string>{
                 {"lines.txt", texts},
                 {"named.csv", "Question\n" + texts},
                 {"ids.csv", "id,text\n" + rowsLike("{0},when does ride {0} leave")},
                 {"empty.csv", "id,text,label\n" + rowsLike("{0},when does ride {0} leave,")},
                 {"rows.jsonl", rowsLike("{{\"text\": \"when does ride {0} leave\"}}")}}) {
            const FileRequest request{sandbox.write(name, contents)};
            const auto view = viewOf(request);
            QVERIFY2(view.lacksLabels && view.isUsable, name.c_str());
            Strings warnings;
            const auto rows = loadTexts(request.file, importedFile(request, view).settings, warnings);
            QCOMPARE(name + std::to_string(rows.size()) + rows.at(0).text, name + "24when does ride 0 leave");
        }
    }

    void otherTasksKeepTheirOwnReading() {
        const Sandbox sandbox;
        const auto tagged = viewOf({sandbox.write("a.conll", rowsLike("ride O\n{1} B-LINE\nnumber{0} O\n"))});
        QVERIFY(!tagged.needsAttention() && tagged.task == "entities" && tagged.offeredRoles.empty());
        const auto chat = viewOf(
            {sandbox.write("a.jsonl", rowsLike("{{\"messages\": [{{\"role\": \"user\", \"content\": \"ride {0}\"}}, "
                                               "{{\"role\": \"assistant\", \"content\": \"{1}\"}}]}}"))});
        QVERIFY(!chat.needsAttention() && chat.task == "chat");
        const auto scored = viewOf({sandbox.write("s.csv", "text,score\n" + rowsLike("ride {0},{0}.5"))});
        QVERIFY(!scored.needsAttention() && scored.task == "regression");
    }

    void textOfAnUnknownKindIsReadAsDelimited() {
        const Sandbox sandbox;
        const auto file = sandbox.write("a.psv", "text|label\n" + rowsLike("ride {0}|{1}"));
        const auto view = viewOf({file});
        QVERIFY(view.isGuess && view.isUsable);
        QCOMPARE(trainedOn(file, view).labels.names, (Strings{"bus", "tram"}));
        QVERIFY(!looksLikeText(sandbox.write("a.png", "\x89PNG\r\n\x1a\n\x01\x02")));
    }

    void columnsThatAreGoneAreFoundAnew() {
        const Sandbox sandbox;
        const auto view = viewOf({sandbox.write("a.csv", "text,label\n" + rowsLike("ride {0},{1}"))},
                                 {{"data.text", "body"}, {"data.label", "mood"}});
        QVERIFY(view.isGuess && view.choices.settings.empty());
        QCOMPARE(rolesOf(view), "text label");
        VERIFY_HAS(view.warnings.at(0).c_str(), "has no column \"body\"");
    }

    void fileToPredictIsReadAsTheModelWould() {
        const Sandbox sandbox;
        const auto request = toPredict(sandbox.write("a.csv", "id;Betreff;note\n" + rowsLike("{0};the ride {0};{1}")),
                                       "task: single_label\ndata: {text: body, label: mood, header: true}\n");
        const auto unclear = viewOf(request);
        QVERIFY(!unclear.isUsable && unclear.problem->key == "data.text");
        QCOMPARE(unclear.offeredRoles, Strings{"data.text"});

        auto picked = afterPicking(request, unclear, 1, "data.text");
        picked.choices.leftOut = {Column("note")};
        const auto imported = importedFile(request, picked);
        QVERIFY(picked.isUsable && picked.rows == 24 && !imported.keepsAll);
        QVERIFY(imported.kept == std::vector{Column("id")});
        QCOMPARE(imported.assignments, (Strings{"data.header=true", "data.text=Betreff"}));
        Strings warnings;
        QCOMPARE(loadTexts(request.file, imported.settings, warnings).at(3).text, "the ride 3");
    }

    void fileToPredictWithNoHeaderKeepsItsFirstRow() {
        const Sandbox sandbox;
        const auto request = toPredict(sandbox.write("a.csv", rowsLike("{0},when does ride {0} leave,{1}")),
                                       "task: single_label\ndata: {text: body, label: mood, header: true}\n");
        const auto unclear = viewOf(request);
        QVERIFY(!unclear.isUsable && !unclear.firstRows.hasHeader);
        QCOMPARE(unclear.problem->remedy, "Pick that role above a column");
        const auto picked = afterPicking(request, unclear, 1, "data.text");
        QVERIFY(picked.isUsable);
        Strings warnings;
        const auto rows = loadTexts(request.file, importedFile(request, picked).settings, warnings);
        QCOMPARE(rows.size(), 24U);
        QCOMPARE(rows.at(0).text, "when does ride 0 leave");
    }

    void spacesAfterCommasAreDroppedInEveryPart() {
        const Sandbox sandbox;
        const auto rows = rowsLike("{0}, \"a rather long ride, which has the number {0}\"", 30'000);
        const auto request = toPredict(sandbox.write("a.csv", "id, text\n" + rows),
                                       "task: single_label\ndata: {text: text, label: label, header: true}\n");
        Strings warnings;
        const auto texts = loadTexts(request.file, request.settings.data, warnings);
        QCOMPARE(texts.size(), 30'000U);
        QCOMPARE(texts.back().text, "a rather long ride, which has the number 29999");
    }

    void modelOfPairsIsNotGivenOneText() {
        const Sandbox sandbox;
        const auto request = toPredict(sandbox.write("a.csv", "b,a\n" + rowsLike("ride {0},stop {0}")),
                                       "task: single_label\ndata: {text: a, text_pair: b, header: true}\n");
        const auto view = viewOf(request);
        QCOMPARE(rolesOf(view), "text_pair text");
        QVERIFY(importedFile(request, view).assignments.empty());
        const auto half = afterPicking(request, view, 0, "");
        QVERIFY(!half.isUsable && half.problem->key == "data.text_pair");
    }

    void choicesAreRememberedForEachUse() {
        const Sandbox sandbox;
        const auto file = sandbox.write("a.csv", "text,label\ncaf\xe9,bus\n");
        QVERIFY(!recallChoices(file, FileUse::Train));
        const ReadingChoices choices{{{"data.encoding", "windows-1252"}, {"data.text", "\"2\""}},
                                     {Column("2"), Column(3)}};
        rememberChoices(file, FileUse::Predict, choices);
        const auto own = recallChoices(file, FileUse::Predict).value();
        QVERIFY(own.isCurrent && own.choices == choices);
        const auto other = recallChoices(file, FileUse::Train).value();
        QCOMPARE(assignmentsOf(other.choices), Strings{"data.encoding=windows-1252"});

        sandbox.write("a.csv", "text,label\ncafé,bus\n");
        const auto savedAgain = recallChoices(file, FileUse::Predict).value();
        QVERIFY(!savedAgain.isCurrent && savedAgain.choices.chosen("data.encoding").empty());

        for (const auto& each : filesAt(userDataFolder() / "trainyard" / "files")) writeFile(each, "{\"settings\": 1");
        QVERIFY(!recallChoices(file, FileUse::Predict));
    }

    void checkShowsTheFileAsRead() {
        const Sandbox sandbox;
        const auto file = sandbox.write("a.csv", "Export\nid;text;label\n" + rowsLike("{0};caf\xe9 \x1b[2J{0};{1}"));
        Strings arguments{
            "check", file.string(), "--set", "model.base=scratch/tiny", "--set", "data.encoding=windows-1252"};
        VERIFY_HAS(batch({"check", file.string()}).err, "Give it as --set data.encoding=VALUE");
        const auto text = batch(arguments).out;
        VERIFY_HAS(text, "Read as: a.csv, windows-1252, separated by semicolon, with a header\n");
        VERIFY_HAS(text.simplified(), "line id text (data.text) label (data.label) 3 0 café ?[2J0 bus");
        arguments.emplace_back("--json");
        const auto json = batch(arguments).json().at("file");
        QCOMPARE(json.at("columns").dump(), R"([{"name":"id","role":null},{"name":"text","role":"data.text"},)"
                                            R"({"name":"label","role":"data.label"}])");
        QVERIFY(json.at("delimiter") == ";" && json.at("header") == true &&
                json.at("first_rows").at(4).at("line") == 7);

        const auto unclear =
            batch({"check", sandbox.write("b.csv", "a,b,c\n" + rowsLike("ride {0},{1},x{1}")).string()});
        QCOMPARE(unclear.code, 2);
        VERIFY_HAS(unclear.err.simplified(), "line a b c 2 ride 0 bus xbus");
    }
};

TRAINYARD_SUITE(FileViewTest)

}

#include "file_view_test.moc"

#include "core/base/files.h"
#include "core/data/duplicate_corrections.h"
#include "core/data/profile.h"
#include "core/data/review_files.h"
#include "core/tasks/data_location.h"
#include "core/train/plan.h"
#include "tests/support/corrected_data.h"
#include "tests/support/suite.h"

#include <rapidcheck.h>

#include <format>

namespace trainyard::tests {
namespace {

constexpr const char* fiveTrips = "text,label\nlate,bus\nfull,bus\nwet,ferry\nslow,tram\nloud,tram\n";

// Corrections as their file has them, with ' for each double quote and ; for each line's end.
std::string correctionLines(const QString& lines) {
    return replaced(replaced(lines.toStdString(), "'", "\""), ";", "\n");
}

// The same corrections made the plain way: on a list of rows, with each label as its name.
struct RowsCorrectedPlainly {
    struct Row {
        std::string text;
        std::string inFile;
        std::string label;
        bool dropped = false;
        bool repeat = false;
    };
    std::vector<Row> rows;

    void apply(const Correction& entry) {
        using enum Correction::Action;
        bool hasKeptOne = false;
        for (auto& row : rows) {
            if (entry.action == Rename && row.label == entry.label) row.label = entry.to[0];
            if (entry.action == Rename || row.text != entry.row.texts[0] || row.inFile != entry.row.answer->at(0))
                continue;
            if (entry.action == Relabel) row.label = entry.to[0];
            if (entry.action == Relabel || entry.action == Drop) row.dropped = entry.action == Drop;
            if (entry.action == DropRepeats && !row.repeat) row.repeat = std::exchange(hasKeptOne, true);
        }
    }

    std::string text() const {
        std::string all;
        for (const auto& row : rows)
            if (!row.dropped && !row.repeat) all += row.text + "=" + row.label + ";";
        return all;
    }
};

Dataset generatedRowsToCorrect() {
    Dataset dataset{.labels = {.names = {"a", "b", "c"}}};
    for (int row = *rc::gen::inRange(1, 14); row > 0; --row)
        dataset.train.push_back(
            {.text = *rc::gen::element<std::string>("p", "P", "q", "r", "s"), .labels = {*rc::gen::inRange(0, 3)}});
    return dataset;
}

}

class CorrectionsTest : public QObject {
    Q_OBJECT

private slots:
    void changeTheRows_data() {
        for (const char* name : {"lines", "rows", "labels"}) QTest::addColumn<QString>(name);
        QTest::newRow("relabel") << "{'action':'relabel','text':'late','label':'bus','to':'tram'}"
                                 << "late=tram;full=bus;wet=ferry;slow=tram;loud=tram;" << "bus ferry tram";
        QTest::newRow("a label with no rows left is gone")
            << "{'action':'relabel','text':'wet','to':'bus'}" << "late=bus;full=bus;wet=bus;slow=tram;loud=tram;"
            << "bus tram";
        QTest::newRow("drop") << "{'action':'drop','text':'full','label':'bus'}"
                              << "late=bus;wet=ferry;slow=tram;loud=tram;" << "bus ferry tram";
        QTest::newRow("the last word counts")
            << "{'action':'drop','text':'full'};{'action':'relabel','text':'full','label':'bus','to':'tram'}"
            << "late=bus;full=tram;wet=ferry;slow=tram;loud=tram;" << "bus ferry tram";
        QTest::newRow("a renamed label keeps its place")
            << "{'action':'rename','label':'bus','to':'van'}" << "late=van;full=van;wet=ferry;slow=tram;loud=tram;"
            << "van ferry tram";
        QTest::newRow("a row is known by the file's label after a merge")
            << "{'action':'rename','label':'bus','to':'tram'};{'action':'drop','text':'late','label':'bus'}"
            << "full=tram;wet=ferry;slow=tram;loud=tram;" << "ferry tram";
        QTest::newRow("a rename takes earlier corrections along, and no later ones")
            << "{'action':'relabel','text':'wet','to':'bus'};{'action':'rename','label':'bus','to':'van'};"
               "{'action':'relabel','text':'slow','to':'bus'}"
            << "late=van;full=van;wet=van;slow=bus;loud=tram;" << "van tram bus";
        QTest::newRow("a second addition replaces the first")
            << "{'action':'add','text':'high','label':'kite'};{'action':'add','text':'high','label':'plane'}"
            << "late=bus;full=bus;wet=ferry;slow=tram;loud=tram;high=plane;" << "bus ferry tram plane";
        QTest::newRow("confirm") << "{'action':'confirm','text':'late','label':'bus'}"
                                 << "late=bus;full=bus;wet=ferry;slow=tram;loud=tram;" << "bus ferry tram";
    }

    void changeTheRows() {
        QFETCH(QString, lines);
        const Sandbox sandbox;
        sandbox.write("d.csv.corrections.jsonl", correctionLines(lines));
        const auto dataset = loadTrainingFile(sandbox.write("d.csv", fiveTrips));
        QTEST(labelledRowsOf(dataset), "rows");
        QTEST(QString::fromStdString(join(dataset.labels.names, " ")), "labels");
        QVERIFY(!warningsOf(dataset).contains("passed over"));
        QCOMPARE(readFile(sandbox / "d.csv"), fiveTrips);
    }

    void agreeWithThePlainWay() {
        QVERIFY(rc::check([] {
            const auto files = std::make_shared<const FileRows>(generatedRowsToCorrect());
            RowsCorrectedPlainly plain;
            for (const auto& row : files->dataset().train) {
                const auto& label = files->dataset().labels.names[row.labels[0]];
                plain.rows.push_back({row.text, label, label});
            }
            const auto name = [] { return *rc::gen::element<std::string>("a", "b", "c", "d", "e"); };
            Corrections corrections;
            for (int left = *rc::gen::inRange(0, 12); left > 0; --left) {
                const auto key = files->key(*rc::gen::inRange<std::size_t>(0, files->size()));
                corrections.push_back(*rc::gen::element(Correction::relabel(key, {name()}), Correction::drop(key),
                                                        Correction::dropRepeats(key), Correction::confirm(key),
                                                        Correction::rename(name(), name())));
                plain.apply(corrections.back());
            }
            const auto dataset = CorrectedRows(files, corrections).dataset();
            RC_ASSERT(labelledRowsOf(dataset).toStdString() == plain.text());
            const auto again = CorrectedRows(files, parseCorrections(dataset.corrections, {})).dataset();
            RC_ASSERT(labelledRowsOf(again).toStdString() == plain.text());
            RC_ASSERT(again.labels.names == dataset.labels.names);
        }));
    }

    void tellEachRowsState() {
        const Sandbox sandbox;
        const auto files = readFileRows(configToCorrect(sandbox.write("d.csv", fiveTrips)));
        const CorrectedRows rows(files, {Correction::relabel(files->key(0), {"tram"}),
                                         Correction::confirm(files->key(1)), Correction::drop(files->key(2)),
                                         Correction::rename("tram", "rail"), Correction::add({"high"}, {"bus"})});
        std::string states;
        for (std::size_t row = 0; row < rows.size(); ++row)
            states += std::format("{}{}{}{}{} ", join(rows.answerOf(row), "+"), rows.isRelabelled(row) ? "*" : "",
                                  rows.isDropped(row) ? "-" : "", rows.isAdded(row) ? "+" : "",
                                  rows.isReviewed(row) ? "!" : "");
        QCOMPARE(states, "rail*! bus! ferry-! rail rail bus+! ");
        QCOMPARE(rows.key(0).answer, Strings{"bus"});
        QCOMPARE(rows.rowsOf(RowSplit::Train), (std::vector<std::size_t>{0, 1, 3, 4, 5}));
        QCOMPARE(describe(rows.counts()),
                 "1 row relabelled, 1 dropped, 1 added, 1 confirmed and 1 label renamed or merged");
        QCOMPARE(labelledRowsOf(CorrectedRows(files, rows.without({0, 2, 5})).dataset()),
                 "late=bus;full=bus;wet=ferry;slow=rail;loud=rail;");
        QCOMPARE(nameAfter(rows.corrections(), "tram"), "rail");
    }

    void surviveAnEditedFile() {
        const Sandbox sandbox;
        const std::string odd = "=\"say\" \\ 好\nsecond line";
        const auto file =
            sandbox.write("d.csv", "text,label\n\"=\"\"say\"\" \\ 好\nsecond line\",bus\nwet,ferry\nslow,tram\n");
        const auto files = readFileRows(configToCorrect(file));
        QCOMPARE(files->at(0).text, odd);
        files->save({Correction::relabel(files->key(0), {"tram"}), Correction::drop(files->key(1)),
                     Correction::add({"new"}, {"tram"})});
        sandbox.write("d.csv",
                      "id,label,text\r\n1,bus,new\r\n2,tram,wet\r\n3,bus,\"=\"\"say\"\" \\ 好\r\nsecond line \"\r\n");
        const auto dataset = loadTrainingFile(file);
        QCOMPARE(labelledRowsOf(dataset).remove('\r').replace(" =", "="),
                 "new=bus;wet=tram;" + QString::fromStdString(odd) + "=tram;");
        VERIFY_HAS(warningsOf(dataset), "passed over 2 corrections");
        VERIFY_HAS(warningsOf(dataset), "line 2: Drop \"wet\" with \"ferry\"");
        QCOMPARE(dataset.notes, Strings{"Corrections: 1 row relabelled, from d.csv.corrections.jsonl"});
    }

    void keepTheSplit_data() {
        QTest::addColumn<int>("count");
        QTest::newRow("cross-validated") << 2999;
        QTest::newRow("held out") << 3001;
    }

    // These sizes lie on each side of the recipe's limit, and the corrections take them across it.
    void keepTheSplit() {
        QFETCH(int, count);
        const Sandbox sandbox;
        const auto config = loadConfig(sandbox.autoConfigFile(count));
        const auto files = readFileRows(config);
        const auto& before = files->dataset();
        QCOMPARE(before.valid.empty(), count < 3000);
        Corrections corrections{Correction::rename("ferry", "boat")};
        for (std::size_t row = 0; row < 100; ++row)
            corrections.push_back(count < 3000 ? Correction::add({std::format("new {}", row)}, {"bus"})
                                               : Correction::drop(files->key(row)));
        corrections.push_back(Correction::relabel(files->key(files->size() - 1), {"plane"}));
        files->save(corrections);

        const auto after = readPlannedData(config);
        QVERIFY(std::ranges::equal(before.valid, after.valid, {}, &Example::text, &Example::text));
        const auto plan = makePlan(config, {}, {.dataset = &after});
        QCOMPARE(plan.config.train.folds > 0, count < 3000);
        QCOMPARE(plan.dataRows(), std::ssize(before.train) - (count < 3000 ? 0 : 100));
        QCOMPARE(plan.usersRows(), std::ssize(after.train));
        if (count > 3000) QCOMPARE(after.labels.names[after.valid.back().labels[0]], "plane");
    }

    void settingChoosesTheFile() {
        const Sandbox sandbox;
        const auto file = sandbox.write("d.csv", fiveTrips);
        sandbox.write("d.csv.corrections.jsonl", correctionLines("{'action':'drop','text':'late'}"));
        const auto other = sandbox.write("fixes.jsonl", correctionLines("{'action':'drop','text':'full'}"));
        const auto firstText = [&](const std::string& value) {
            return loadTrainingFile(file, {"data.corrections=" + value}).train.at(0).text;
        };
        QCOMPARE(firstText("auto"), "full");
        QCOMPARE(loadTrainingFile(file, {"data.corrections=none"}).train.size(), 5U);
        QCOMPARE(firstText(other), "late");
        VERIFY_HAS(errorOf([&] { firstText(sandbox / "lost.jsonl"); }), "there is no such file");
        VERIFY_HAS(errorOf([&] { firstText(file); }), "would be read as data too");

        const auto none = parseConfig("data: {train: d.csv, corrections: none}", sandbox / "c.yaml");
        QVERIFY(parseConfig(toYaml(none), sandbox / "c.yaml").data.ignoresCorrections());
        VERIFY_HAS(errorOf([&] { readFileRows(none)->save({}); }), "nowhere to keep");
        readFileRows(configToCorrect(file))->save({});
        QVERIFY(!std::filesystem::exists(correctionsFileBeside(file)));

        const auto hub = parseConfig("data: {train: someone/trips}", sandbox / "c.yaml");
        QCOMPARE(correctionsFileOf(hub, "/cache/train.parquet"), sandbox / "someone--trips.corrections.jsonl");
        QVERIFY(!portableSettings(hub).contains("data.corrections"));
        sandbox.write("someone--trips.corrections.jsonl", "");
        QCOMPARE(configFrom(portableSettings(hub)).data.corrections, sandbox / "someone--trips.corrections.jsonl");
    }

    void areNeverData() {
        const Sandbox sandbox;
        const auto drop = correctionLines("{'action':'drop','text':'late','label':'bus'}");
        sandbox.write("splits/train.csv", fiveTrips);
        sandbox.write("splits/test.csv", "text,label\nold,bus\n");
        const auto file = sandbox.write("splits/train.csv.corrections.jsonl", drop);
        const auto splits = loadTrainingFile(sandbox / "splits");
        QCOMPARE(labelledRowsOf(splits), "full=bus;wet=ferry;slow=tram;loud=tram;");
        QVERIFY(!warningsOf(splits).contains("corrections"));
        VERIFY_HAS(errorOf([&] { loadTrainingFile(file); }), "probably \"train.csv\"");

        sandbox.write("parts/a.csv", fiveTrips);
        sandbox.write("parts/a.csv.corrections.jsonl", drop);
        for (const char* version : {"data.reading_version=1", "data.reading_version=2"})
            QCOMPARE(loadTrainingFile(sandbox / "parts", {version}).train.size(), 5U);
        sandbox.write("parts.corrections.jsonl", drop);
        QCOMPARE(loadTrainingFile(sandbox / "parts").train.size(), 4U);
        const auto inside = "data.corrections=" + sandbox.write("parts/fixes.jsonl", drop).string();
        VERIFY_HAS(errorOf([&] { loadTrainingFile(sandbox / "parts", {inside}); }), "would be read as data too");
    }

    void badOnesAreRefused_data() {
        for (const char* name : {"lines", "message"}) QTest::addColumn<QString>(name);
        QTest::newRow("not JSON") << "{'action':'drop','text':'late'};;{'action':"
                                  << "jsonl:3: This line is not valid JSON";
        QTest::newRow("action") << "{'action':'delete','text':'late'}" << "Use one of relabel, drop";
        QTest::newRow("misspelt key") << "{'action':'drop','text':'late','lable':'x'}" << "\"lable\" is no key";
        QTest::newRow("no text") << "{'action':'drop'}" << "has no \"text\"";
        QTest::newRow("null") << "{'action':'relabel','text':'late','to':null}" << "has to hold text";
        QTest::newRow("two labels") << ";{'action':'relabel','text':'late','to':['bus','tram']}"
                                    << "jsonl:2: A row has one label, and this gives it 2";
        QTest::newRow("a pair") << "{'action':'add','text':['a','b'],'label':'bus'}" << "a row of 2 texts";
        QTest::newRow("one label left")
            << "{'action':'rename','label':'bus','to':'tram'};{'action':'drop','text':'wet'}"
            << "only the label \"tram\"";
    }

    void badOnesAreRefused() {
        QFETCH(QString, lines);
        QFETCH(QString, message);
        const Sandbox sandbox;
        sandbox.write("d.csv.corrections.jsonl", correctionLines(lines));
        VERIFY_HAS(errorOf([&] { loadTrainingFile(sandbox.write("d.csv", fiveTrips)); }), message);
    }

    void areReadAsEditorsSaveThem() {
        const Sandbox sandbox;
        const Corrections expected{Correction::drop(rowWithText("é")), Correction::rename("1", "true")};
        const auto text = correctionLines("{'action':'drop','text':'é'};;{'action':'rename','label':1,'to':true}");
        QVERIFY(readCorrections(sandbox.write("a", "\xef\xbb\xbf" + replaced(text, "\n", "\r\n"))) == expected);
        VERIFY_HAS(errorOf([&] { readCorrections(sandbox.write("b", replaced(text, "é", "\xe9"))); }),
                   "Save it as UTF-8");
    }

    void renewTheWarnings() {
        const Sandbox sandbox;
        const auto file = sandbox.write("d.csv", "text,label\nlate,bus\nfull,Bus\nslow,tram\nodd,nan\n");
        const Strings test{"data.test=" + sandbox.write("t.csv", "text,label\nlate,Bus\n").string()};
        for (const char* part : {"look alike", "\"nan\" counts as a label", "have the text of a training row"})
            VERIFY_HAS(warningsOf(loadTrainingFile(file, test)), part);
        readFileRows(configToCorrect(file))
            ->save({Correction::rename("Bus", "bus"), Correction::drop(rowWithText("odd")),
                    Correction::drop(rowWithText("late"))});
        const auto dataset = loadTrainingFile(file, test);
        QCOMPARE(warningsOf(dataset), "");
        QCOMPARE(labelledRowsOf(dataset.test, dataset.labels), "late=bus;");
    }

    void applyToSeveralLabelsAndNumbers() {
        const Sandbox sandbox;
        const auto tags = readFileRows(configToCorrect(
            sandbox.write("t.csv", "text,label\none,a|b\ntwo,b|c\nthree,c\n"), {"data.label_separator='|'"}));
        const CorrectedRows merged(tags,
                                   {Correction::rename("a", "b"), Correction::relabel(tags->key(2), {}),
                                    Correction::relabel({.texts = {"two"}, .answer = Strings{"c", "b"}}, {"d", "c"})});
        QCOMPARE(labelledRowsOf(merged.dataset()), "one=b;two=c+d;three=;");
        VERIFY_HAS(errorOf([&] { CorrectedRows(tags, {Correction::rename("a", "x|y")}); }),
                   "separates this data's labels");

        const auto scores = readFileRows(
            configToCorrect(sandbox.write("s.csv", "text,score\none,1.50\ntwo,0.1\nthree,3\n"), {"task=regression"}));
        const auto rows =
            CorrectedRows(scores, {Correction::relabel(scores->key(1), {"-2e1"}), Correction::add({"four"}, {"4"}),
                                   Correction::drop({.texts = {"one"}, .answer = Strings{"1.500"}})})
                .dataset()
                .train;
        QVERIFY(std::ranges::equal(rows, std::vector{-20.0, 3.0, 4.0}, {},
                                   [](const Example& row) { return *row.annotation.as<double>(); }));
        VERIFY_HAS(errorOf([&] { CorrectedRows(scores, {Correction::relabel(scores->key(0), {"high"})}); }),
                   "one number");
    }

    void dropRowsOfEveryTask_data() {
        for (const char* name : {"file", "contents", "task"}) QTest::addColumn<QString>(name);
        QTest::newRow("generation") << "d.csv" << "source,target\nhot,cold\nhot,cool\nup,down\n" << "generation";
        QTest::newRow("entities") << "d.conll" << "Ann B-PER\nLee O\n\nAnn O\nLee B-PER\n\nRome B-LOC\n" << "entities";
        QTest::newRow("preference") << "d.csv" << "prompt,chosen,rejected\nhi,hello,go\nhi,hello,no\nbye,see you,no\n"
                                    << "preference";
        const auto chat = [](const char* first) {
            return QString("{'messages':[{'role':'user','content':'%1'},{'role':'assistant','content':'ok'},"
                           "{'role':'user','content':'more'},{'role':'assistant','content':'no'}]};")
                .arg(first);
        };
        QTest::newRow("chat") << "d.jsonl" << QString::fromStdString(correctionLines(chat("a") + chat("b") + chat("c")))
                              << "chat";
    }

    // The first two rows have the same text.
    void dropRowsOfEveryTask() {
        QFETCH(QString, file);
        QFETCH(QString, contents);
        QFETCH(QString, task);
        const Sandbox sandbox;
        const auto config =
            configToCorrect(sandbox.write(file.toStdString(), contents.toStdString()), {"task=" + task.toStdString()});
        const auto files = readFileRows(config);
        QCOMPARE(files->at(0).text, files->at(1).text);
        // Only other spans contradict each other.
        const auto drops = dropsOfDuplicates(CorrectedRows(files, {}));
        QCOMPARE(drops.repeats.size(), 0U);
        QCOMPARE(drops.conflicts.size(), task == "entities" ? 2U : 0U);
        files->save({Correction::drop(files->key(1))});
        const auto dataset = readPlannedData(config);
        QCOMPARE(dataset.train.size(), 2U);
        QCOMPARE(dataset.train[0].line, files->at(0).line);
        QCOMPARE(dataset.train[1].line, files->at(2).line);
        VERIFY_HAS(errorOf([&] { CorrectedRows(files, {Correction::relabel(files->key(0), {"x"})}); }),
                   "not relabelled");
    }

    void coordinatorTakesOnlyWhatConcernsItsRows() {
        const Sandbox sandbox;
        const auto lines = sandbox.write("c.jsonl", correctionLines("{'action':'rename','label':'ferry','to':'bus'};"
                                                                    "{'action':'add','text':'new','label':'bus'};"
                                                                    "{'action':'drop','text':'full'};"
                                                                    "{'action':'drop','in':'valid','text':'late'}"));
        sandbox.write("v.csv", fiveTrips);
        const auto dataset =
            readPlannedData(parseConfig("data: {valid: v.csv, corrections: c.jsonl}\nfederation: {role: coordinator}",
                                        lines.parent_path() / "c.yaml"));
        QVERIFY(dataset.train.empty());
        QCOMPARE(labelledRowsOf(dataset.valid, dataset.labels), "full=bus;wet=bus;slow=tram;loud=tram;");
        QVERIFY(!warningsOf(dataset).contains("passed over"));
    }

    void duplicatesAreDropped() {
        const Sandbox sandbox;
        const auto file = sandbox.write("d.csv", "text,label\nsame,a\nsame,a\nSAME,a\ntie,a\ntie,b\nvote,a\nvote,b\n"
                                                 "Vote,b\nleak,a\nalone,b\n");
        const auto rows = readCorrectedRows(
            configToCorrect(file, {"data.test=" + sandbox.write("t.csv", "text,label\nleak,a\nleak,a\n").string()}));
        const auto after = [](const CorrectedRows& from, DuplicateKinds kinds) {
            return withMoreCorrections(from, dropsOfDuplicates(from, kinds).corrections);
        };
        const auto drops = dropsOfDuplicates(rows);
        QCOMPARE(drops.repeats, (std::vector<std::size_t>{1, 2, 7}));
        QCOMPARE(drops.conflicts, (std::vector<std::size_t>{3, 4, 5}));
        QCOMPARE(drops.leaks, std::vector<std::size_t>{8});
        const auto clean = after(rows, {});
        QCOMPARE(labelledRowsOf(clean.dataset()), "same=a;vote=b;alone=b;");
        QCOMPARE(clean.dataset().test.size(), 2U);
        QCOMPARE(labelledRowsOf(after(rows, {.conflicts = false, .leaks = false}).dataset()),
                 "same=a;tie=a;tie=b;vote=a;vote=b;leak=a;alone=b;");
        const auto reviewed =
            withMoreCorrections(rows, {Correction::confirm(rows.key(4)), Correction::confirm(rows.key(5))});
        QCOMPARE(labelledRowsOf(after(reviewed, {}).dataset()), "same=a;tie=b;vote=a;alone=b;");
        QCOMPARE(labelledRowsOf(withMoreCorrections(clean, {Correction::relabel(rows.key(0), {"b"})}).dataset()),
                 "same=b;vote=b;alone=b;");
    }

    void noDuplicateIsLeft() {
        QVERIFY(rc::check([] {
            auto dataset = generatedRowsToCorrect();
            dataset.valid = holdOut(dataset.train, 3, *rc::gen::element(0.0, 0.3), 1);
            if (*rc::gen::arbitrary<bool>()) dataset.test = {{.text = "q", .labels = {0}}};
            const CorrectedRows rows(std::make_shared<const FileRows>(dataset), {});
            const auto drops = dropsOfDuplicates(rows);
            const auto clean = withMoreCorrections(rows, drops.corrections);
            RC_ASSERT(profileOf(clean.dataset()).twins.empty());
            RC_ASSERT(dropsOfDuplicates(clean).corrections.empty());
            for (std::size_t row = 0; row < rows.size(); ++row)
                RC_ASSERT(std::ranges::count(drops.repeats, row) + std::ranges::count(drops.conflicts, row) +
                              std::ranges::count(drops.leaks, row) ==
                          (clean.isDropped(row) ? 1 : 0));
        }));
    }

    void reviewedAuditBecomesCorrections() {
        const Sandbox sandbox;
        const auto rows =
            readCorrectedRows(configToCorrect(sandbox.write("d.csv", std::string(fiveTrips) + "-5 below,bus\n")));
        const auto reviewed = [&](const CorrectedRows& from, const std::string& table) {
            return correctionsFromAudit(from, sandbox.write("audit.csv", table));
        };
        const std::string listed = "line;text;label;suggested;score;suspect\n90;'-5 below;bus;ferry;0,9;TRUE\n"
                                   "3;full;bus;bus;0,8;TRUE\n4;gone;bus;tram;0,7;TRUE\n5;slow;tram;bus;0,1;FALSE\n";
        const auto first = reviewed(rows, listed);
        const auto after = withMoreCorrections(rows, first.corrections);
        QCOMPARE(labelledRowsOf(after.dataset()), "late=bus;full=bus;wet=ferry;slow=tram;loud=tram;-5 below=ferry;");
        QVERIFY(after.isReviewed(1) && !after.isReviewed(3));
        QCOMPARE(first.warnings,
                 (Strings{"audit.csv: skipped 1 row whose suspect is false, the first on line 5",
                          "audit.csv: skipped 1 row whose text and label no training row has, the first on line 4"}));
        QVERIFY(reviewed(after, listed).corrections.empty());
        QCOMPARE(reviewed(after, listed).warnings, first.warnings);

        const auto decided = reviewed(rows, "text,label,suggested,suspect,action\nlate,bus,tram,false,Accept\n"
                                            "full,bus,tram,true,keep\nslow,tram,bus,true,drop\nloud,tram,bus,true,\n");
        QCOMPARE(labelledRowsOf(withMoreCorrections(rows, decided.corrections).dataset()),
                 "late=tram;full=bus;wet=ferry;loud=tram;-5 below=bus;");
        VERIFY_HAS(errorOf([&] { reviewed(rows, "text,label,suggested\nlate,bus,trma\n"); }),
                   "audit.csv:2: The data has no label \"trma\". Correct it, perhaps to \"tram\"");
        VERIFY_HAS(errorOf([&] { reviewed(rows, "text,label\nlate,bus\n"); }), "no column \"suggested\"");
    }

    void rowsThatAreNotSuspectKeepTheirLabels() {
        const Sandbox sandbox;
        const auto rows = readCorrectedRows(configToCorrect(sandbox.write("d.csv", std::string(fiveTrips))));
        const auto reviewed = [&](const std::string& lines) {
            return correctionsFromAudit(rows, sandbox.write("audit.csv", "text,label,suggested,suspect\n" + lines));
        };
        const auto numbered = reviewed("late,bus,tram,1\nfull,bus,tram,0\n");
        QCOMPARE(labelledRowsOf(withMoreCorrections(rows, numbered.corrections).dataset()),
                 "late=tram;full=bus;wet=ferry;slow=tram;loud=tram;");
        VERIFY_HAS(errorOf([&] { reviewed("full,bus,tram,FALSCH\n"); }), "audit.csv:2: The suspect is \"FALSCH\"");
    }

    void labelledRowsBecomeAdditions() {
        const Sandbox sandbox;
        const auto rows = readCorrectedRows(configToCorrect(
            sandbox.write("d.csv", "text,label\none,\"a, b|c\"\ntwo,d\n"), {"data.label_separator='|'"}));
        const auto file = sandbox.write("new.csv", "text,suggested,label\nthree,d,\"a, b,d\"\nfour,d,\none,d,d\n");
        const auto added = correctionsFromLabelled(rows, file);
        const auto after = withMoreCorrections(rows, added.corrections);
        QCOMPARE(labelledRowsOf(after.dataset()), "one=a, b+c;two=d;three=a, b+d;");
        QCOMPARE(added.warnings.size(), 2U);
        QVERIFY(correctionsFromLabelled(after, file).corrections.empty());
    }
};

TRAINYARD_SUITE(CorrectionsTest)

}

#include "corrections_test.moc"

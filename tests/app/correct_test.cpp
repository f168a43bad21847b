#include "core/base/files.h"
#include "tests/support/corrected_data.h"
#include "tests/support/process.h"
#include "tests/support/suite.h"

namespace trainyard::tests {

class CorrectTest : public QObject {
    Q_OBJECT

    static constexpr const char* trips =
        "id,text,label\n1,late,bus\n2,full,bus\n3,wet,ferry\n4,slow,tram\n5,slow,tram\n";

    static Outcome correct(const std::filesystem::path& file, Strings arguments) {
        arguments.insert(arguments.begin(), {"correct", file});
        return batch(arguments);
    }

private slots:
    void makesListsAndTakesBackCorrections() {
        const Sandbox sandbox;
        const auto file = sandbox.write("d.csv", trips);
        QCOMPARE(correct(file, {"--line", "2,3", "--label", "tram", "--dry-run", "--json"}).json().at("relabelled"), 2);
        QVERIFY(!std::filesystem::exists(correctionsFileBeside(file)));

        VERIFY_HAS(correct(file, {"--line", "2", "--label", "tram"}).out, "Relabel \"late\" from \"bus\" to \"tram\"");
        const auto made =
            correct(file, {"--add", "--text", "high", "--label", "plane", "--new-labels", "--rename", "ferry", "--to",
                           "bus", "--drop-duplicates", "all", "--output", sandbox / "c.csv", "--json"})
                .json();
        QCOMPARE(made.at("new"), 3);
        QCOMPARE(made.at("labels"), Json({"bus", "tram", "plane"}));
        QCOMPARE(made.at("copy").at("rows"), 5);
        const QString corrected = "late=tram;full=bus;wet=bus;slow=tram;high=plane;";
        QCOMPARE(labelledRowsOf(loadTrainingFile(file)), corrected);
        QCOMPARE(labelledRowsOf(loadTrainingFile(sandbox / "c.csv")), corrected);
        QCOMPARE(readFile(file), trips);

        QCOMPARE(correct(file, {"--undo", "2", "--text", "high", "--restore"}).code, 0);
        QCOMPARE(labelledRowsOf(loadTrainingFile(file)), "late=tram;full=bus;wet=ferry;slow=tram;slow=tram;");
        sandbox.write("d.csv", replaced(trips, "late,bus", "late,tram"));
        VERIFY_HAS(correct(file, {}).out, "[does nothing]");
        QCOMPARE(correct(file, {"--prune"}).out, "There are no corrections.\n");
    }

    void refusesAndChangesNothing_data() {
        for (const char* name : {"arguments", "message"}) QTest::addColumn<QString>(name);
        QTest::newRow("mistyped label") << "--line 2 --label trma" << "perhaps to \"tram\"";
        QTest::newRow("the header's line") << "--line 2,1 --drop" << "starts on line 1";
        QTest::newRow("no row") << "--drop" << "Add --line or --text";
        QTest::newRow("nothing to tell apart") << "--rename bus --rename ferry --to tram" << "only the label";
        QTest::newRow("a copy that cannot be made") << "--line 2 --drop --output copy.onnx" << "copy.onnx";
    }

    void refusesAndChangesNothing() {
        QFETCH(QString, arguments);
        QFETCH(QString, message);
        const Sandbox sandbox;
        const auto outcome =
            correct(sandbox.write("d.csv", trips),
                    split(replaced(arguments.toStdString(), "copy.", (sandbox / "copy.").string()), " "));
        QCOMPARE(outcome.code, 2);
        VERIFY_HAS(outcome.err, message);
        QCOMPARE(namesIn(sandbox / ""), std::set<std::string>{"d.csv"});
    }

    void reviewedFileHasItsOwnEncoding() {
        const Sandbox sandbox;
        const auto file = sandbox.write("d.csv", replaced(trips, "late", "café"));
        const auto saved = sandbox.write("audit.csv", "text;label;suggested\r\ncaf\xe9;bus;tram\r\n");
        VERIFY_HAS(correct(file, {"--accept", saved}).err, "name its encoding in --encoding");
        QCOMPARE(correct(file, {"--accept", saved, "--encoding", "windows-1252"}).code, 0);
        QVERIFY(labelledRowsOf(loadTrainingFile(file)).startsWith("café=tram;"));
    }

    void acceptsWhatAuditWrote() {
        const Sandbox sandbox;
        const auto config = sandbox.autoConfigFile(90);
        const auto clean = readFile(sandbox / "train.csv");
        const auto expected = labelledRowsOf(loadTrainingFile(sandbox / "train.csv"));
        sandbox.write("train.csv", replaced(replaced(clean, " 30,bus", " 30,tram"), " 41,ferry", " 41,bus"));
        QVERIFY(labelledRowsOf(loadTrainingFile(sandbox / "train.csv")) != expected);
        QCOMPARE(batch({"audit", config, "--output", sandbox / "audit.csv"}).code, 0);
        QCOMPARE(correct(config, {"--accept", sandbox / "audit.csv", "--json"}).json().at("relabelled"), 2);
        QCOMPARE(labelledRowsOf(loadTrainingFile(sandbox / "train.csv")), expected);
    }

    // The file beside the data has gone by then, so each rank has only the run's copy to go by.
    void ranksResumeWithTheRunsCopy() {
        const Sandbox sandbox;
        const auto config = sandbox.config({"train.epochs=2", "optimizer.epsilon=1e-4"});
        const auto files = readFileRows(config);
        files->save({Correction::relabel(files->key(0), {"tram"}), Correction::relabel(files->key(5), {"bus"})});
        train({.config = config, .folder = sandbox / "whole"});
        train({.config = config, .folder = sandbox / "cut"}, stoppingAfter(3));
        files->save({});
        const auto resumed = batch({"resume", sandbox / "cut", "--set", "train.processes=2"});
        QVERIFY2(resumed.code == 0, qPrintable(resumed.err));
        VERIFY_NEAR(weightDistance(sandbox / "cut/checkpoints/last", sandbox / "whole/checkpoints/last"), 0, 2e-5);
    }
};

TRAINYARD_SUITE(CorrectTest)

}

#include "correct_test.moc"

#include "core/base/files.h"
#include "core/predict/held_out.h"
#include "core/tasks/kept_rows.h"
#include "core/train/run_corrections.h"
#include "tests/support/corrected_data.h"
#include "tests/support/suite.h"

namespace trainyard::tests {

class CorrectedRunsTest : public QObject {
    Q_OBJECT

    // Row 0 is a bus, row 1 a tram and row 2 a ferry.
    static Corrections saveSome(const Config& config) {
        const auto files = readFileRows(config);
        const Corrections used{Correction::relabel(files->key(0), {"tram"}), Correction::drop(files->key(1)),
                               Correction::add({"a new ride"}, {"bus"}), Correction::rename("ferry", "tram"),
                               Correction::drop(files->key(files->size() - 1))};
        auto all = used;
        all.insert(all.end(), {Correction::confirm(files->key(3)), Correction::drop(rowWithText("no such row"))});
        files->save(all);
        return used;
    }

private slots:
    void resumeWithTheirOwnCopy() {
        const Sandbox sandbox;
        const auto config = sandbox.config({"train.epochs=2"});
        const auto used = saveSome(config);
        train({.config = config, .folder = sandbox / "whole"});
        train({.config = config, .folder = sandbox / "cut"}, stoppingAfter(7));
        QVERIFY(correctionsOfRun(sandbox / "cut") == used);
        VERIFY_HAS(QString::fromStdString(readFile(sandbox / "cut/train.log")),
                   "Corrections: 1 row relabelled, 2 dropped, 1 added and 1 label renamed or merged");

        sandbox.write("train.csv.corrections.jsonl", "damaged since");
        const auto copy = correctionsCopyOf(sandbox / "cut");
        const auto text = readFile(copy);
        writeFile(copy, text + text);
        VERIFY_HAS(errorOf([&] { resume({.folder = sandbox / "cut"}); }), "corrections has changed");
        std::filesystem::remove(copy);
        std::filesystem::create_symlink(sandbox.write("outside.jsonl", text), copy);
        VERIFY_HAS(errorOf([&] { resume({.folder = sandbox / "cut"}); }), "This is a link");
        std::filesystem::remove(copy);
        writeFile(copy, text);
        VERIFY_HAS(errorOf([&] { resume({.folder = sandbox / "cut", .assignments = {"data.corrections=none"}}); }),
                   "the run was started with");
        resume({.folder = sandbox / "cut"});
        QCOMPARE(traceOf(sandbox / "cut"), traceOf(sandbox / "whole"));

        const auto repeated = loadConfig(sandbox / "cut/config.yaml", {"data.corrections=" + copy.string()});
        train({.config = repeated, .folder = sandbox / "again"});
        QCOMPARE(traceOf(sandbox / "again"), traceOf(sandbox / "whole"));
        VERIFY_HAS(errorOf([&] { readFileRows(repeated)->save({}); }), "a run's own corrections");
    }

    void runThatHadNoneStaysWithout() {
        const Sandbox sandbox;
        const auto config = sandbox.config({"train.epochs=2"});
        train({.config = config, .folder = sandbox / "whole"});
        train({.config = config, .folder = sandbox / "cut"}, stoppingAfter(7));
        saveSome(config);
        resume({.folder = sandbox / "cut"});
        QCOMPARE(traceOf(sandbox / "cut"), traceOf(sandbox / "whole"));
        QVERIFY(!readRunInfo(sandbox / "cut").data.contains("corrections"));

        train({.config = loadConfig(sandbox / "cut/config.yaml", {"train.epochs=1"}), .folder = sandbox / "clone"});
        QCOMPARE(LoadedModel(sandbox / "clone").labels().names, (Strings{"bus", "tram"}));
        QVERIFY(readRunInfo(sandbox / "clone").data.contains("corrections"));
    }

    void heldOutRowsAreTheCorrectedOnes_data() {
        QTest::addColumn<bool>("crossValidates");
        QTest::addColumn<int>("rows");
        QTest::newRow("a validation file") << false << 11;
        QTest::newRow("folds, which never hold out an added row") << true << 38;
    }

    void heldOutRowsAreTheCorrectedOnes() {
        QFETCH(bool, crossValidates);
        const Sandbox sandbox;
        const auto config = sandbox.config(
            crossValidates ? Strings{"train.epochs=1", "data.valid=null", "train.folds=2"} : Strings{"train.epochs=1"});
        saveSome(config);
        train({.config = config, .folder = sandbox / "run"});
        std::filesystem::remove(correctionsFileBeside(config.data.train));
        LoadedModel model(sandbox / "run");
        const auto report = evaluateHeldOut(model, Split::Validation, {})->json();
        int support = 0;
        for (const auto& label : report.at("labels")) support += label.at("support").get<int>();
        QTEST(support, "rows");
        std::filesystem::remove_all(keptRowsFolder(sandbox / "run"));
        QCOMPARE(evaluateHeldOut(model, Split::Validation, {})->json(), report);
    }

    void modelReadsLabelsFromBeforeAMerge() {
        const Sandbox sandbox;
        const auto config = sandbox.config({"train.epochs=1", "data.label_names=[bus,tram,ferry]"});
        readFileRows(config)->save({Correction::rename("tram", "rail"), Correction::rename("bus", "tram"),
                                    Correction::rename("ferry", "rail")});
        train({.config = config, .folder = sandbox / "run"});
        LoadedModel(sandbox / "run").exportTo(sandbox / "model");
        const LoadedModel model(sandbox / "model");
        const auto read = [&](const std::string& rows) {
            Strings warnings;
            return labelledRowsOf(model.readAnswered(sandbox.write("new.csv", "text,label\n" + rows), warnings),
                                  model.labels());
        };
        QCOMPARE(read("a,bus\nb,tram\nc,ferry\n"), "a=tram;b=rail;c=rail;");
        QCOMPARE(read("a,tram\nb,rail\n"), "a=tram;b=rail;");
        QCOMPARE(read("a,bus\nb,rail\n"), "a=tram;b=rail;");
        VERIFY_HAS(errorOf([&] { read("a,plane\n"); }), "\"plane\" is not among");
    }

    void modelReadsPositionsAndFlagsFromBeforeAMerge_data() {
        addFileColumns();
        QTest::newRow("positions") << "d.csv" << "text,label\none,0\ntwo,1\nthree,2\n"
                                   << "data.label_names=[a,b,c]"
                                   << "one=b;two=b;three=c;";
        QTest::newRow("flags") << "d.csv" << "text,a,b,c\none,1,1,0\ntwo,1,0,1\nthree,0,0,0\n"
                               << "data.label=[a,b,c]"
                               << "one=b;two=b+c;three=;";
    }

    void modelReadsPositionsAndFlagsFromBeforeAMerge() {
        QFETCH(QString, contents);
        QFETCH(QString, settings);
        const Sandbox sandbox;
        const auto file = sandbox.write("d.csv", contents.toStdString());
        const auto config =
            configToCorrect(file, {settings.toStdString(), "model.base=scratch/tiny", "train={epochs: 1, threads: 1}"});
        readFileRows(config)->save({Correction::rename("a", "b")});
        train({.config = config, .folder = sandbox / "run"});
        const LoadedModel model(sandbox / "run");
        Strings warnings;
        QTEST(labelledRowsOf(model.readAnswered(file, warnings), model.labels()), "expected");
    }
};

TRAINYARD_SUITE(CorrectedRunsTest)

}

#include "corrected_runs_test.moc"

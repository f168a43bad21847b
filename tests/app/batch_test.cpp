#include "core/base/files.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

namespace trainyard::tests {

class BatchTest : public QObject {
    Q_OBJECT

private slots:
    void shellsAreToldWhatToComplete() {
        const auto offered = [](const QStringList& words) {
            QProcess program;
            program.start(QCoreApplication::applicationDirPath() + "/trainyard", QStringList{"--complete"} + words);
            program.waitForFinished();
            auto lines = QString(program.readAll()).split('\n', Qt::SkipEmptyParts);
            for (auto& line : lines) line = line.section('\t', 0, 0);
            return lines.join(' ');
        };
        QCOMPARE(offered({"--b"}), "--batch");
        QCOMPARE(offered({"--batch", "che"}), "check checkpoints :files");
        QCOMPARE(offered({"--batch", "resume", "run", "--mo"}), "--more-epochs");
        QCOMPARE(offered({"--batch", "rows.csv", "--set", "train.epo"}), "train.epochs=");
        QCOMPARE(offered({"--batch", "rows.csv", "--set", "train.recipe="}), "train.recipe=auto train.recipe=plain");
        QCOMPARE(offered({"--batch", "export", "run", "--quantize", "q"}), "q8_0 q4_k_m");
        QCOMPARE(offered({"--batch", "evaluate", "run", "--split", ""}), "valid test");
        QCOMPARE(offered({"--batch", "predict", "run", "--data", ""}), ":files");
    }

    void exampleTrainsAUsefulModel() {
        const Sandbox sandbox;
        const std::string run = sandbox / "run";
        const auto trained = batch({"example", "--output", run, "--json"});
        QCOMPARE(trained.code, 0);
        const auto result = trained.json();
        QVERIFY(result["run"] == run && result["status"] == "finished" && result["steps"] == 384);
        QVERIFY(result["metrics"]["test_accuracy"] > 0.8);

        const auto listed = batch({"checkpoints", run, "--json"}).json();
        QCOMPARE(listed.size(), 4U);
        QVERIFY(listed[0]["name"] == result["best"]["name"] && listed[0]["rank"] == 1 &&
                listed[0]["value"] >= listed[1]["value"]);
        QVERIFY(listed[3]["name"] == "last" && listed[3]["rank"].is_null() && listed[3]["resumable"] == true);
        QVERIFY(batch({"runs", sandbox / "", "--json"}).json()[0]["best"] == result["best"]);

        VERIFY_HAS(batch({"predict", run, "--text", "the courier lost my parcel"}).out, "delivery (");
        const auto scored =
            batch({"evaluate", run, "--data", TRAINYARD_SOURCE_DIR "/resources/example/test.csv", "--json"}).json();
        QVERIFY(scored["metrics"]["accuracy"] == result["metrics"]["test_accuracy"]);
        QVERIFY(scored["labels"][0]["label"] == "account" && scored["labels"][0]["support"] == 20 &&
                scored["confusion"].size() == 5);

        QCOMPARE(batch({"checkpoints", run, "--delete", "last", "--json"}).json().size(), 3U);
        const auto again = batch({"example", "--output", run});
        QCOMPARE(again.code, 2);
        VERIFY_HAS(again.err, "already holds a run");
    }

    void checkTrainsNothing() {
        const Sandbox sandbox;
        const auto result = batch({"check", sandbox.configFile(), "--set", "train.epochs=5", "--json"}).json();
        QVERIFY(result["task"] == "single_label" && result["total_steps"] == 50 && result["warmup_steps"] == 5);
        QVERIFY(result["rows"] == Json({{"train", 40}, {"valid", 12}, {"test", 0}}));
        QVERIFY(result["labels"] == Json({"bus", "ferry", "tram"}) && result["warnings"].empty());
        QCOMPARE(namesIn(sandbox / "").size(), 3U);
    }

    void mistakesExitWithTwo() {
        const Sandbox sandbox;
        const auto repeated =
            batch({sandbox.write("c.yaml", "seed: 7\nseed: 8\n"), "--output", sandbox / "run", "--json"});
        QCOMPARE(repeated.code, 2);
        VERIFY_HAS(repeated.err, "c.yaml:2: seed is repeated");
        QVERIFY(repeated.json()["error"]["line"] == 2 && !std::filesystem::exists(sandbox / "run"));
        for (const auto& arguments : std::vector<Strings>{
                 {}, {"example", "--what"}, {"evaluate", "x"}, {"resume", sandbox / ""}, {sandbox / "none.yaml"}})
            QCOMPARE(batch(arguments).code, 2);
    }

    void usersTextStaysText() {
        const Sandbox sandbox;
        const auto data =
            sandbox.write("odd.csv", "text,label\n=1+1,no\n\"a \"\"b\"\"\",NA\nN/A,001\nx,-1\ny,\x1b[2J\n");
        const std::string run = sandbox / "run";
        const auto trained = batch({sandbox.configFile(), "--set", "data.train=" + data.string(), "--set",
                                    "data.valid=" + data.string(), "--output", run});
        QCOMPARE(trained.code, 0);
        QCOMPARE(readJsonObject(sandbox / "run/checkpoints/last/config.json")["label2id"],
                 Json({{"\x1b[2J", 0}, {"-1", 1}, {"001", 2}, {"NA", 3}, {"no", 4}}));
        QVERIFY(!batch({"evaluate", run, "--data", data}).out.contains('\x1b'));
        QCOMPARE(batch({"predict", run, "--data", data, "--output", sandbox / "out.csv"}).code, 0);
        const auto lines = split(readFile(sandbox / "out.csv"), "\n");
        QVERIFY(lines[0].ends_with("p_-1,p_001,p_NA,p_no") && lines[1].starts_with("'=1+1,") &&
                lines[2].starts_with(R"("a ""b""")"));
        QCOMPARE(batch({"predict", run, "--data", data, "--output", data}).code, 2);
    }

    void cppExampleUsesItsOwnCallbackAndMonitor() {
        const Sandbox sandbox;
        QProcess example;
        example.start(QCoreApplication::applicationDirPath() + "/custom_callback", {(sandbox / "run").c_str()});
        QVERIFY(example.waitForFinished(300'000) && example.exitCode() == 0);
        VERIFY_HAS(example.readAllStandardOutput(), "-weaker_side_0.");
        const auto info = readRunInfo(sandbox / "run");
        QVERIFY(info.status == RunStatus::Finished && info.steps < info.totalSteps);
    }
};

TRAINYARD_SUITE(BatchTest)

}

#include "batch_test.moc"

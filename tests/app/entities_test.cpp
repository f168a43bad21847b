#include "core/base/files.h"
#include "core/config/config_file.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <array>
#include <deque>
#include <format>

namespace trainyard::tests {
namespace {

// Sentences of 4 to 13 words. Each has a person, and every other one a place, unless that type is left out.
std::string journeysInColumns(int sentences, const std::string& without = "") {
    constexpr std::array people{"Ada B-PER\nKing I-PER\n", "Bo B-PER\n", "Cy B-PER\nJr. I-PER\n"};
    constexpr std::array places{"New B-LOC\nYork I-LOC\n", "Rome B-LOC\n"};
    std::string text;
    for (int i = 0; i < sentences; ++i) {
        for (int word = 0; word < i % 7; ++word) text += "then O\n";
        text += without == "PER" ? "we O\n" : people.at(i % 3);
        text += "went O\nto O\n";
        text += i % 2 == 0 && without != "LOC" ? places.at(i / 2 % 2) : "bed O\n";
        text += "\n";
    }
    return text;
}

// The longer sentences need two windows. Adam's usual epsilon would magnify the rounding of a zero gradient.
std::filesystem::path journeysConfigFile(const Sandbox& sandbox) {
    sandbox.write("train.conll", journeysInColumns(30));
    sandbox.write("valid.conll", journeysInColumns(7));
    return sandbox.write("config.yaml",
                         "data: {train: train.conll, valid: valid.conll, test: valid.conll, max_length: 10}\n"
                         "model: {base: scratch/tiny}\n"
                         "train: {batch_size: 4, threads: 1, epochs: 2}\n"
                         "optimizer: {lr: 3.0e-3, epsilon: 1.0e-4}\n");
}

Json batchJson(Strings arguments) {
    arguments.emplace_back("--json");
    const auto outcome = batch(arguments);
    if (outcome.code != 0) throw std::runtime_error(outcome.err.toStdString());
    return outcome.json();
}

}

class EntitiesTest : public QObject {
    Q_OBJECT

private slots:
    void theExampleGoesFromCheckToExport() {
        const Sandbox sandbox;
        const auto run = sandbox / "run";
        QCOMPARE(batchJson({"check", "example-entities"})["task"], "entities");
        const auto metrics = batchJson({"example-entities", "--output", run, "--set", "train.epochs=6"})["metrics"];
        QVERIFY2(metrics["test_f1"] > 0.75, metrics.dump().c_str());
        const auto scored = batchJson({"evaluate", run, "--split", "test"});
        VERIFY_NEAR(scored["metrics"]["f1"].get<double>(), metrics["test_f1"].get<double>(), 1e-9);
        QCOMPARE(scored["labels"].size(), 4U);

        const auto wrong = sandbox.write("wrong.conll", "We O\nleave B-verb\nfor O\nOsaka B-person\n. O\n");
        const auto report = batch({"evaluate", run, "--data", wrong});
        VERIFY_HAS(report.err, "cannot find entities of the type \"verb\"");
        VERIFY_HAS(report.out.simplified(),
                   "missed verb \"leave\" - 1 wrong type person \"Osaka\" location \"Osaka\" 1");

        batchJson({"export", run, "--output", sandbox / "model"});
        const std::string text = "Renée Dubois drove from São Paulo to the coast.";
        auto found = batchJson({"predict", sandbox / "model", "--text", text})[0]["entities"];
        QCOMPARE(found, batchJson({"predict", run, "--text", text})[0]["entities"]);
        for (auto& entity : found) entity.erase("score");
        QCOMPARE(found.dump(), "[{\"start\":0,\"end\":12,\"text\":\"Renée Dubois\",\"label\":\"person\"},"
                               "{\"start\":24,\"end\":33,\"text\":\"São Paulo\",\"label\":\"location\"}]");

        const auto texts = sandbox.write("texts.jsonl", "{\"text\": \"" + text + "\"}\n{\"text\": \"\"}\n");
        const auto lines = batch({"predict", run, "--data", texts}).out.trimmed().split('\n');
        QCOMPARE(lines.size(), 3);
        QCOMPARE(lines[0].trimmed() + " " + lines[2].trimmed(), QString("text,entities ,[]"));
    }

    void aStoppedRunEndsAsAnUnbrokenOne_data() {
        QTest::addColumn<QString>("setting");
        QTest::newRow("accumulation") << "train.gradient_accumulation_steps=3";
        QTest::newRow("LoRA") << "model.lora.rank=2";
    }
    void aStoppedRunEndsAsAnUnbrokenOne() {
        QFETCH(QString, setting);
        const Sandbox sandbox;
        const auto config = loadConfig(journeysConfigFile(sandbox), {setting.toStdString()});
        const auto unbroken = train({.config = config, .folder = sandbox / "unbroken"});
        const auto folder = train({.config = config, .folder = sandbox / "broken"}, stoppingAfter(5)).folder;
        QCOMPARE(resume({folder}, stoppingAfter(9)).info.status, RunStatus::Stopped);
        const auto resumed = resume({folder});
        QCOMPARE(resumed.info.status, RunStatus::Finished);
        QCOMPARE(traceOf(folder), traceOf(unbroken.folder));
        QCOMPARE(resumed.info.metrics, unbroken.info.metrics);
        VERIFY_NEAR(batchJson({"evaluate", folder / "checkpoints/last"})["metrics"]["loss"].get<double>(),
                    valueOf(resumed.info.metrics, "valid_loss").value(), 1e-5);
    }

    void twoRanksMatchOneProcess() {
        const Sandbox sandbox;
        const auto config = journeysConfigFile(sandbox);
        const auto alone = batchJson({config, "--output", sandbox / "one"})["metrics"];
        const auto outcome =
            BatchProcess(2, {config, "--output", sandbox / "two", "--set", "train.batch_size=2", "--json"}).finish();
        QVERIFY2(outcome.code == 0, qPrintable(outcome.err));
        VERIFY_NEAR(weightDistance(sandbox / "two/checkpoints/last", sandbox / "one/checkpoints/last"), 0, 2e-5);
        QVERIFY(alone["f1"] > 0 && alone["valid_f1"] > 0);
        for (const auto* name : {"loss", "f1", "valid_loss", "valid_f1", "test_recall"})
            VERIFY_NEAR(outcome.json()["metrics"][name].get<double>(), alone[name].get<double>(), 1e-4);
    }

    void numberedTagsAreRememberedInTheHeadsOrder() {
        const Sandbox sandbox;
        auto numbered = journeysInColumns(12);
        const Strings tags{"O", "B-PER", "I-PER", "B-LOC", "I-LOC"};
        for (std::size_t i = 0; i < tags.size(); ++i)
            numbered = replaced(numbered, " " + tags[i] + "\n", std::format(" {}\n", i));
        const auto file = sandbox.write("numbered.conll", numbered);
        batchJson({journeysConfigFile(sandbox), "--output", sandbox / "run", "--set", "train.max_steps=1", "--set",
                   "data.label_names=" + join(tags, ",").insert(0, "[") + "]"});
        const auto types = batchJson({"evaluate", sandbox / "run", "--data", file})["labels"];
        QVERIFY(types[0]["label"] == "PER" && types[0]["support"] == 12 && types[1]["support"] == 6);
    }

    void sitesLearnEachOthersTypes() {
        const Sandbox sandbox;
        const auto address = freeAddress();
        const auto command = [&](const std::string& name, const std::string& rows, const std::string& data,
                                 const std::string& federation) {
            sandbox.write(name + ".conll", rows);
            const auto config = sandbox.write(name + ".yaml", std::format("data: {{{}: {}.conll}}\n"
                                                                          "model: {{base: scratch/tiny}}\n"
                                                                          "train: {{batch_size: 4, threads: 1}}\n"
                                                                          "optimizer: {{lr: 2.0e-3}}\n"
                                                                          "federation: {{address: '{}', {}}}\n",
                                                                          data, name, address, federation));
            return Strings{config, "--output", sandbox / ("run-" + name), "--json"};
        };
        auto host = command("host", journeysInColumns(7), "valid", "rounds: 8, quorum: 2");
        host.insert(host.begin(), "coordinate");
        std::deque<BatchProcess> processes;
        processes.emplace_back(host);
        processes.emplace_back(command("a", journeysInColumns(24, "PER"), "train", "id: a, patience: 60"));
        processes.emplace_back(command("b", journeysInColumns(24, "LOC"), "train", "id: b, patience: 60"));
        for (auto& process : processes) {
            const auto outcome = process.finish();
            QVERIFY2(outcome.code == 0, qPrintable(outcome.err));
        }
        const auto model = sandbox / "run-a/checkpoints/last";
        QCOMPARE(weightDistance(model, sandbox / "run-host/checkpoints/last"), 0.0);
        const auto types = batchJson({"evaluate", model, "--data", sandbox / "host.conll"})["labels"];
        QVERIFY2(types.size() == 2 && types[0]["f1"] > 0.5 && types[1]["f1"] > 0.5, types.dump().c_str());
        QCOMPARE(batch({"evaluate", model}).code, 0);
    }
};

TRAINYARD_SUITE(EntitiesTest)

}

#include "entities_test.moc"

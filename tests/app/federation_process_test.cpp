#include "core/federation/credentials.h"
#include "core/formats/safetensors.h"
#include "tests/support/process.h"
#include "tests/support/site_files.h"
#include "tests/support/suite.h"

#include <deque>

namespace trainyard::tests {
namespace {

namespace fs = std::filesystem;

// The command lines of a coordinator and of two sites, each of which lacks a label.
struct Parties {
    explicit Parties(const Strings& assignments, int rounds) {
        const auto address = freeAddress();
        const auto host =
            sandbox.write("host.yaml", std::format("data: {{valid: valid.csv}}\n"
                                                   "model: {{base: scratch/tiny}}\n"
                                                   "train: {{threads: 1}}\n"
                                                   "federation: {{address: '{}', rounds: {}, quorum: 2}}\n",
                                                   address, rounds));
        commands = {{"coordinator", {"coordinate", host}},
                    {"a", {siteFile(sandbox, "a", "ferry", address)}},
                    {"b", {siteFile(sandbox, "b", "bus", address)}}};
        for (auto& [name, command] : commands) {
            command.insert(command.end(), {"--output", run(name), "--json"});
            for (const auto& each : assignments) command.insert(command.end(), {"--set", replaced(each, "NAME", name)});
        }
    }

    fs::path run(const std::string& name) const { return sandbox / ("run-" + name); }

    void runAll() const {
        std::deque<BatchProcess> processes;
        for (const auto& [name, command] : commands) processes.emplace_back(command);
        for (auto& process : processes) {
            const auto outcome = process.finish();
            QVERIFY2(outcome.code == 0, qPrintable(outcome.err));
        }
    }

    Sandbox sandbox;
    std::map<std::string, Strings> commands;
};

}

class FederationProcessTest : public QObject {
    Q_OBJECT

private slots:
    void sitesLearnEachOthersLabelsOverTlsThroughKills() {
        const Sandbox keys;
        QCOMPARE(
            batch({"credentials", "--host", "127.0.0.1", "--site", "a", "--site", "b", "--output", keys / ""}).code, 0);
        const Parties parties({"federation.credentials=" + (keys / "NAME").string()}, 25);
        std::optional<BatchProcess> host(std::in_place, parties.commands.at("coordinator"));
        std::optional<BatchProcess> first(std::in_place, parties.commands.at("a"));
        BatchProcess second(parties.commands.at("b"));
        QVERIFY(first->waitForText("average of round 2"));
        first->kill();
        first->finish();
        first.emplace(Strings{"resume", parties.run("a")});
        QVERIFY(host->waitForText("Round 8 is"));
        host->kill();
        host->finish();
        host.emplace(Strings{"resume", parties.run("coordinator"), "--json"});
        const auto outcome = host->finish();
        QVERIFY2(outcome.code == 0, qPrintable(outcome.err));
        QCOMPARE(first->finish().code, 0);
        QCOMPARE(second.finish().code, 0);
        QVERIFY2(outcome.json()["metrics"]["valid_accuracy"] == 1, qPrintable(outcome.out));
        QCOMPARE(stepsOf(parties.run("coordinator")).size(), 25U);
        QCOMPARE(listCheckpoints(parties.run("coordinator")).size(), 4U);
        QCOMPARE(weightDistance(parties.run("b") / "checkpoints/last", parties.run("coordinator") / "checkpoints/last"),
                 0.0);
        const auto token = federation::readSiteCredentials(keys / "a").token;
        for (const auto& entry : fs::recursive_directory_iterator(parties.sandbox / ""))
            QVERIFY(!entry.is_regular_file() || readFile(entry).find(token) == std::string::npos);
    }

    void withLoraOnlyAdaptersAndHeadTravel() {
        const Parties parties({"model.lora=true", "federation.transfer=bf16"}, 1);
        parties.runAll();
        const auto shared = readSafetensors(parties.run("coordinator") / "federation/rounds/1/rank-0.safetensors");
        QCOMPARE(shared.size(), 2U * 2 * 2 + 4);
        for (const auto& [name, tensor] : shared)
            QVERIFY(name.starts_with("head.") || name.find("lora_") != std::string::npos);
    }

    void proximalTermKeepsSitesNearTheRoundsStart() {
        std::vector<double> drifts;
        for (const auto* strength : {"0", "100"}) {
            const Parties parties({std::string("federation.proximal=") + strength}, 1);
            parties.runAll();
            const auto tensorOf = [&](const char* round) {
                const auto file = parties.run("coordinator") / "federation/rounds" / round / "rank-0.safetensors";
                return toFloats(readSafetensors(file).at("head.dense.weight"));
            };
            const auto start = tensorOf("0");
            drifts.push_back(std::transform_reduce(start.begin(), start.end(), tensorOf("1").begin(), 0.0, std::plus(),
                                                   [](float from, float to) { return std::fabs(to - from); }));
        }
        QVERIFY2(drifts[1] < drifts[0] / 3, qPrintable(QString("%1 %2").arg(drifts[0]).arg(drifts[1])));
    }

    void coordinatorWithNoSiteLeftFailsAndKeepsItsRounds() {
        const Parties parties({"federation.deadline=6"}, 100'000);
        BatchProcess host(parties.commands.at("coordinator"));
        BatchProcess first(parties.commands.at("a"));
        BatchProcess second(parties.commands.at("b"));
        QVERIFY(host.waitForText("Round 2 is"));
        for (auto* site : {&first, &second}) site->kill();
        const auto outcome = host.finish();
        QCOMPARE(outcome.code, 1);
        VERIFY_HAS(outcome.err, "and the quorum is 2");
        QCOMPARE(readCheckpointInfo(parties.run("coordinator") / "checkpoints/last").step,
                 stepsOf(parties.run("coordinator")).back().step);
        for (auto* site : {&first, &second}) site->finish();
    }
};

TRAINYARD_SUITE(FederationProcessTest)

}

#include "federation_process_test.moc"

#include "core/base/files.h"
#include "core/federation/agent.h"
#include "core/federation/client.h"
#include "core/federation/credentials.h"
#include "core/federation/server.h"
#include "core/federation/shared_model.h"
#include "core/formats/safetensors.h"
#include "core/train/plan.h"
#include "tests/support/delaying_proxy.h"
#include "tests/support/hub_model.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <future>

namespace trainyard::tests {
namespace {

using namespace federation;
using Floats = std::vector<float>;

NamedTensors weights(const Floats& values) { return {{"w", makeTensor({std::ssize(values)}, values)}}; }

// A coordinator's parts on loopback, with its rounds closed by hand.
class Host {
public:
    explicit Host(FederationConfig rules = {}, const std::set<std::string>& joined = {}) : m_rules(std::move(rules)) {
        m_rules.address = freeAddress();
        m_rules.patience = 5;
        start(joined);
    }

    void start(const std::set<std::string>& joined = {}) {
        m_server.reset();
        aggregator = std::make_shared<Aggregator>(sandbox / "federation", m_rules, joined, std::nullopt);
        m_server.emplace(m_rules, m_registry).open(aggregator);
    }

    FederationConfig settingsFor(const std::string& site) const {
        auto settings = m_rules;
        settings.id = site;
        return settings;
    }

    Receipt upload(const std::string& site, const NamedTensors& tensors, std::int64_t examples, std::int64_t round = 1,
                   std::int64_t rank = 0) const {
        return Client(settingsFor(site), {})
            .uploadParams(tensors, {.round = round, .rank = rank, .examples = examples});
    }

    void firstInit(const NamedTensors& tensors) const { Client(settingsFor("a"), {}).firstInit(tensors); }

    Floats close(std::int64_t round = 1) {
        aggregator->close(round, {}, [this](const Event& event) {
            if (const auto* message = std::get_if<MessageEvent>(&event)) said += message->text.c_str();
        });
        return toFloats(aggregator->average(round, 0).begin()->second);
    }

    Sandbox sandbox;
    std::shared_ptr<Aggregator> aggregator;
    QString said;

private:
    FederationConfig m_rules;
    SiteRegistry m_registry{{}, false};
    std::optional<Server> m_server;
};

}

class FederationTest : public QObject {
    Q_OBJECT

private slots:
    void termsAreTheSameWhateverTheCacheHeld() {
        const Sandbox sandbox;
        HubModel model(sandbox);
        const auto config = sandbox.config({"model.base=team/model", "model.lora.rank=2"});
        const auto terms = [&] { return localSpec(config, readPlannedData(config), "", {}).facts; };
        const auto ofFullCache = terms();
        model.trimCache();
        QCOMPARE(terms(), ofFullCache);
        model.trimCache();
        model.hub.failWith(503);
        QVERIFY(terms().contains("vocabulary"));
    }

    void averagesByExamplesOrEqually() {
        for (const auto& [weighting, expected] : {std::pair{"examples", Floats{2.5, 5}}, {"equal", Floats{2, 4}}}) {
            Host host({.weighting = weighting});
            Client first(host.settingsFor("a"), {});
            Client second(host.settingsFor("b"), {});
            QVERIFY(first.firstInit(weights({7, 8})) && !second.firstInit(weights({0, 0})));
            QCOMPARE(toFloats(second.initParams(weights({0, 0}), true, 0).tensors.at("w")), (Floats{7, 8}));
            first.uploadParams(weights({1, 2}), {.examples = 100});
            second.uploadParams(weights({3, 6}), {.examples = 300});
            host.close();
            QCOMPARE(toFloats(first.initParams(weights({0, 0}), true, 50).tensors.at("w")), expected);
        }
    }

    void repeatedLateAndStaleUploadsNeverCountTwice() {
        Host host;
        host.firstInit(weights({0}));
        QCOMPARE(host.upload("a", weights({100}), 1), Receipt::Counted);
        QCOMPARE(host.upload("a", weights({1}), 1), Receipt::Replaced);
        host.start();
        host.upload("b", weights({3}), 1);
        QCOMPARE(host.close(), Floats{2});
        QCOMPARE(host.upload("a", weights({100}), 1), Receipt::Late);
        VERIFY_HAS(errorOf([&] { host.upload("c", weights({100}), 1, 3); }), "round 2 is open");
        host.start();
        host.upload("a", weights({5}), 1, 2);
        host.upload("b", weights({7}), 1, 2);
        QCOMPARE(host.close(2), Floats{6});
    }

    void lostSiteIsNamedAndAnEmptyRoundFails() {
        Host host({.deadline = 1}, {"a", "b", "lost"});
        host.firstInit(weights({0}));
        host.upload("a", weights({1}), 30);
        host.upload("b", weights({5}), 10);
        QCOMPARE(host.close(), Floats{2});
        VERIFY_HAS(host.said, "no upload from \"lost\"");
        VERIFY_HAS(errorOf<Error>([&] { host.close(2); }), "Round 2 has 0 usable uploads");
        host.start();
        QCOMPARE(host.close(1), Floats{2});
    }

    void unusableUploadsAreRefusedByName() {
        Host host({.maxMegabytes = 1});
        host.firstInit(weights({4, 4}));
        const auto refusal = [&](const char* site, const NamedTensors& tensors, int examples) {
            return errorOf([&] { host.upload(site, tensors, examples); });
        };
        VERIFY_HAS(refusal("a", weights({1, 1}), 0), "of a is refused. It is from 0 examples");
        VERIFY_HAS(refusal("b", weights({1, NAN}), 5), "of b is refused. The tensor w holds a NaN");
        VERIFY_HAS(refusal("b", weights({1, 2, 3}), 5), "The tensor w has the shape [3], not [2]");
        VERIFY_HAS(refusal("b", {{"v", makeTensor({2}, {1, 2})}}, 5), "The tensor v is not one of");
        VERIFY_HAS(refusal("b", weights(Floats(300'000)), 5), "Raise federation.max_megabytes");
        VERIFY_HAS(refusal("../x", weights({1, 1}), 5), "is not valid");
        VERIFY_HAS(errorOf<Error>([&] { host.close(); }), "0 usable uploads");
        QCOMPARE(toFloats(host.aggregator->average(0, 0).at("w")), (Floats{4, 4}));
        auto more = weights({0, 0});
        more["extra"] = makeTensor({1}, {0});
        VERIFY_HAS(errorOf([&] { Client(host.settingsFor("a"), {}).initParams(more, true, 0); }), "extra is missing");
    }

    void twelveShardsAreAveragedApart() {
        Host host({.shards = 12});
        Client site(host.settingsFor("a"), {});
        for (int rank = 0; rank < 12; ++rank) {
            const auto value = static_cast<float>(rank);
            site.firstInit(weights(Floats(rank + 1)), rank);
            site.uploadParams(weights(Floats(rank + 1, value)), {.rank = rank, .examples = 1});
            host.upload("b", weights(Floats(rank + 1, value + 2)), 1, 1, rank);
        }
        host.close();
        for (int rank = 0; rank < 12; ++rank)
            QCOMPARE(toFloats(site.initParams(weights(Floats(rank + 1)), false, 1, rank).tensors.at("w")),
                     Floats(rank + 1, static_cast<float>(rank + 1)));
    }

    void nameMapGoesBothWays() {
        const NameMap map("megatron");
        const auto matrix = makeTensor({2, 3}, {1, 2, 3, 4, 5, 6});
        const auto sent =
            map.outward({{"layers.12.mlp.dense_h_to_4h.weight", matrix}, {"layers.1.attention.key.weight", matrix}});
        QCOMPARE(toFloats(sent.at("backbone.blocks.12.output.mapping.weight")), (Floats{1, 4, 2, 5, 3, 6}));
        QCOMPARE(toFloats(sent.at("backbone.blocks.1.attention.dense2.weight")), toFloats(matrix));
        const auto back = map.inward(sent).at("layers.12.mlp.dense_h_to_4h.weight");
        QVERIFY(back.shape == matrix.shape && toFloats(back) == toFloats(matrix));
    }

    // The tensor is 6 MiB, which no message could hold.
    void agentsRelayAndKeepRounds() {
        Host host;
        const auto table = [](float value) { return weights(Floats(6 << 18, value)); };
        const std::string notUtf8 = "caf\xe9";  // an agent names its file in a message, which holds only UTF-8
        std::vector<std::unique_ptr<Agent>> agents;
        std::vector<std::unique_ptr<Client>> sites;
        for (const auto* name : {"siteA", "siteB"}) {
            auto settings = host.settingsFor(name);
            settings.agentAddress = freeAddress();
            settings.useAgent = true;
            settings.transfer = sites.empty() ? "fp32" : "bf16";
            agents.push_back(std::make_unique<Agent>(settings, host.sandbox / notUtf8 / name));
            auto& site = *sites.emplace_back(std::make_unique<Client>(settings, Watcher()));
            site.firstInit(table(0));
            site.uploadParams(table(sites.size() == 1 ? 1 : 2.001F), {.examples = 1});
        }
        QVERIFY(sites[0]->fillParams(table(0), 200, 1).empty());
        host.close();
        QVERIFY(toFloats(sites[0]->fillParams(table(0), 200, 1).at("w")) == Floats(6 << 18, 1.5));
        QCOMPARE(readSafetensors(host.sandbox / notUtf8 / "siteA/200-1-siteA/rank-0.safetensors").size(), 1U);
        QCOMPARE(toFloats(sites[1]->initParams(table(0), false, 7).tensors.at("w")).back(), 1.5F);
    }

    void fiftySitesFinishARound() {
        Host host({.sites = 50, .quorum = 50});
        host.firstInit(weights(Floats(100'000)));
        std::vector<std::future<float>> sites(50);
        for (int site = 0; site < 50; ++site)
            sites[site] = std::async(std::launch::async, [&, site] {
                Client client(host.settingsFor(site == 0 ? "a" : std::to_string(site)), {});
                const auto own = weights(Floats(100'000, static_cast<float>(site)));
                client.uploadParams(own, {.examples = 10});
                return toFloats(client.initParams(own, false, 1).tensors.at("w")).back();
            });
        host.close();
        for (auto& site : sites) QCOMPARE(site.get(), 24.5F);
    }

    void onlyASitesOwnTokenAndCertificateWork() {
        const Sandbox keys;
        makeCredentials(keys / "ours", {"127.0.0.1"}, {"a", "b"});
        makeCredentials(keys / "others", {"127.0.0.1"}, {"a"});
        const Host host({.credentials = keys / "ours/coordinator"});
        const auto joining = [&](const char* folder) {
            auto settings = host.settingsFor("a");
            settings.credentials = keys / folder;
            return errorOf([&] { Client(settings, {}).join({}); });
        };
        QCOMPARE(joining("ours/a"), "no error");
        VERIFY_HAS(joining("ours/b"), "not that of the site \"a\"");
        VERIFY_HAS(joining("others/a"), "The certificate of");
        const auto token = readSiteCredentials(keys / "ours/a").token;
        QVERIFY(readFile(keys / "ours/coordinator/sites.json").find(token) == std::string::npos);
        QCOMPARE(std::filesystem::status(keys / "ours/a").permissions(), std::filesystem::perms::owner_all);
        for (const auto* address : {"0.0.0.0:1", "[::]:1", "127.0.0.1.example:1"})
            VERIFY_HAS(errorOf([&] { checkAddress(address, false, "federation.address"); }), "needs TLS and tokens");
    }

    void handshakeThatCannotSucceedIsNotRetried() {
        const Sandbox keys;
        makeCredentials(keys / "named", {"coordinator.invalid", "::1"}, {"a"});
        makeCredentials(keys / "local", {"127.0.0.1"}, {"a"});
        const auto joining = [&](const Host& host, const char* folder) {
            auto settings = host.settingsFor("a");
            settings.credentials = keys / folder;
            return errorOf([&] { Client(settings, {}).join({}); });
        };
        const Host host({.credentials = keys / "named/coordinator"});
        VERIFY_HAS(joining(host, "named/a"), "is for coordinator.invalid, 0:0:0:0:0:0:0:1, and not for 127.0.0.1");
        VERIFY_HAS(joining(Host(), "local/a"), "does not use TLS");
        const auto certificate = readFile(keys / "named/a/certificate.pem");
        for (const auto* address : {"Coordinator.invalid.:1", "[::1]:1"})
            QCOMPARE(errorOf([&] { checkCertificateHost(certificate, address); }), "no error");

        keys.write("named/a/certificate.pem", certificate + certificate);  // a bundle is left to the handshake
        VERIFY_HAS(joining(host, "named/a"), "is not for that host");
    }

    void runningSiteKeepsItsIdFromOthers() {
        Host host;
        auto settings = host.settingsFor("a");
        settings.agentAddress = freeAddress();
        const Agent agent(settings, host.sandbox / "agent");
        settings.useAgent = true;
        std::optional<Client> first(std::in_place, settings, Watcher());
        Client second(host.settingsFor("a"), {});
        first->claimId();
        second.claimId();
        first->join({});
        first->firstInit(weights({0}));
        VERIFY_HAS(errorOf([&] { second.join({}); }), "Another running site has the id \"a\"");
        host.start();
        first->uploadParams(weights({1}), {.examples = 1});
        VERIFY_HAS(errorOf([&] { host.upload("a", weights({100}), 1); }), "Another running site");
        first.reset();
        QCOMPARE(errorOf([&] { second.join({}); }), "no error");
        host.upload("b", weights({3}), 1);
        QCOMPARE(host.close(), Floats{2});
    }

    void differentUploadUnderOneIdIsWarnedOf() {
        Host host;
        host.firstInit(weights({0}));
        for (const auto& [site, examples] : {std::pair{"a", 5}, {"a", 5}, {"b", 5}, {"b", 7}})
            host.upload(site, weights({1}), examples);
        host.close();
        QCOMPARE(host.said, "b has replaced its upload for round 1 with a different one. Check that no two sites have "
                            "that id");
    }

    // A transfer moves one window for each round trip, so equal windows mean equal speeds.
    void slowLinkCarriesMegabytesAtOnceBothWays() {
        const Host host;
        auto settings = host.settingsFor("a");
        DelayingProxy link(settings.address);
        settings.address = link.address();
        const auto table = weights(Floats(6 << 20, 1));
        auto fetched = std::async(std::launch::async, [&] {
            Client site(settings, {});
            site.firstInit(table);
            return site.initParams(table, true, 0);
        });
        while (fetched.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        QCOMPARE(byteSize(fetched.get().tensors.at("w")), 24U << 20U);
        qInfo("In flight: %lld bytes up, %lld down", link.mostInFlightUp, link.mostInFlightDown);
        QCOMPARE_GT(link.mostInFlightDown, 2 << 20);
        QCOMPARE_GT(link.mostInFlightUp, 2 << 20);
    }

    void sitesPoolTheirLabelsAndShareAVocabulary() {
        SiteRegistry registry({.facts = {{"vocabulary", "one"}}}, false);
        registry.admit("a", {.labels = {"tram", "bus"}});
        registry.admit("b", {.labels = {"ferry", "bus"}});
        VERIFY_HAS(errorOf([&] { registry.admit("c", {.facts = {{"vocabulary", "two"}}}); }),
                   "vocabulary is \"two\" at c");
        registry.waitForSites({}, {});
        QCOMPARE(registry.spec().labels, (Strings{"bus", "ferry", "tram"}));
        VERIFY_HAS(errorOf([&] { registry.admit("c", {.labels = {"kite"}}); }), "c has the label \"kite\"");
    }
};

TRAINYARD_SUITE(FederationTest)

}

#include "federation_test.moc"

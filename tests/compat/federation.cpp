// Uses the released names of federation and of MPI jobs. It opens no connection.
#include "core/cluster/following.h"
#include "core/cluster/launching.h"
#include "core/federation/parties.h"
#include "core/federation/server.h"
#include "programs.h"

using namespace trainyard;

namespace {

struct OwnParty : Party {
    std::string name() const override { return "own"; }
    void agree(Config& config, PlanOptions& /*options*/, const std::filesystem::path& /*run*/) override {
        config.seed = 5;
    }
    void settleIn(const std::filesystem::path& /*run*/) override {}
    UpdateSource* updates() override { return nullptr; }
};

static_assert(std::is_invocable_v<decltype(followLeader), Group&>);
static_assert(std::is_invocable_v<decltype(serveLauncher), Group&>);
static_assert(std::is_invocable_v<decltype(dismissRanks), Group&, int>);
static_assert(std::is_invocable_v<decltype(trainInRanks), NewRun, RunHooks>);
static_assert(std::is_invocable_v<decltype(averageWithoutModel), NewRun, RunHooks>);
static_assert(std::is_constructible_v<federation::Server, FederationConfig, federation::Roster&>);

}

void useFederation(const std::filesystem::path& folder) {
    CHECK(joinLaunchedGroup() == nullptr && makeParty({}, {}) == nullptr && !onlyAverages({}));
    CHECK(OwnParty().name() == "own" && federation::makeSite({})->updates() == nullptr);
    const std::shared_ptr<Party> coordinator = federation::makeCoordinator({});
    CHECK(coordinator->name() == "coordinator" && coordinator->updates() != nullptr);

    federation::Roster roster(federation::Terms{.rounds = 3}, false);
    roster.admit("a", {.labels = {"tram"}});
    roster.admit("b", {.labels = {"bus"}});
    roster.settle({}, {});
    CHECK(roster.terms().labels == Strings{"bus", "tram"});

    federation::RoundBook book(folder / "federation", {}, roster.sites(), std::nullopt);
    CHECK(book.arrive("a") == 0 && federation::UploadNote().round == 0);
    book.dismiss();
    CHECK(!book.fetch("a", federation::Wish{.round = 1, .waitSeconds = 30}));
}

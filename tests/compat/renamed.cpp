// Uses the headers, types, members and functions that have other names now.
#include "core/config/config_file.h"
#include "core/data/profile.h"
#include "core/train/briefing.h"
#include "core/train/callbacks/steering.h"
#include "core/train/compute.h"
#include "core/train/forecast.h"
#include "programs.h"

using namespace trainyard;

namespace {

static_assert(std::is_base_of_v<Callback, Steering>);
static_assert(std::is_aggregate_v<Writer>);

void fillStructs() {
    const Batch named{.tokens = {7}, .surroundings = {.rowsBefore = 2}, .pooling = Pooling::OnAllRanks};
    CHECK(named.surroundings.rowsBefore == 2 && named.pooling == Pooling::OnAllRanks);

    // The library writes this member under its new name.
    const Batch whole{{1, 2, 3, 4, 5}, {0, 0, 0, 0, 0}, {0, 3, 5}};
    const Surroundings around = partOf(whole, 1, 2).surroundings;
    CHECK(around.rowsBefore == 1 && around.tokensBefore == 3 && around.longestRow == 3);
    CHECK(whole.surroundings.longestRow == 0 && whole.pooling == Pooling::None);

    const BatchResult result{0.5, {1.0F}, 64};
    const BatchOutcome outcome{.rows = 1, .pooledBytes = 32};
    CHECK(result.pooledBytes == 64 && outcome.pooledBytes == 32);
}

void profile(const Config& config) {
    Dataset dataset = loadDataset(config);
    dataset.train.push_back(dataset.train.front());
    const DataProfile found = profileOf(dataset);
    const Twin& twin = found.twins.at(0);
    CHECK(found.count(Twin::Kind::Repeat) == 1 && twin.text == "0 road wheels");
}

void forecast(Config config) {
    Strings warnings;
    const Seat seat = alone().seat;
    CHECK(seat.number == 0 && settleCompute(config, warnings, seat).device == "cpu");

    Plan plan = makePlan(config, {});
    const auto learner = makeLearner(plan);
    CHECK(briefing(plan, *learner).at(0).starts_with("Data: 24 training, 6 validation"));
    const Pace pace = measurePace(plan, *learner, {});
    CHECK(pace.training > 0 && estimateSeconds(plan, pace) > 0);
}

}

void useRenamedThings(const std::filesystem::path& folder) {
    fillStructs();
    const Config config = loadConfig(writeProject(folder), {"train.device=cpu"});
    profile(config);
    forecast(config);
}

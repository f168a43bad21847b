#include "core/train/trainer_state.h"

#include "core/store/events.h"

namespace trainyard {
namespace {

template <typename State, typename Visit>
void forEachNumber(State& state, const Visit& visit) {
    visit("epoch", state.epoch);
    visit("batch", state.batch);
    visit("step", state.step);
    visit("evaluations", state.evaluations);
    visit("extensions", state.extensions);
    visit("evaluation_due", state.evaluationDue);
    visit("finished_early", state.finishedEarly);
    visit("seconds", state.seconds);
    visit("threshold", state.threshold);
    visit("window_loss", state.windowLoss);
    visit("epoch_loss", state.epochLoss);
    visit("epoch_mass", state.epochMass);
    visit("results_step", state.resultsStep);
}

}

Json toJson(const TrainerState& state) {
    Json json;
    forEachNumber(state, [&](const char* key, auto value) { json[key] = value; });
    json["results"] = toJson(state.results);
    json["latest"] = toJson(state.latest);
    return json;
}

TrainerState trainerStateFrom(const Json& json) {
    TrainerState state{.results = resultsFrom(json.at("results")), .latest = resultsFrom(json.at("latest"))};
    forEachNumber(state, [&](const char* key, auto& value) { json.at(key).get_to(value); });
    return state;
}

}

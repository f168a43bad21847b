#pragma once

#include "core/base/json.h"
#include "core/metrics/results.h"

#include <map>

namespace trainyard {

// What to do after a run. The window makes a button of it, and the terminal a command.
struct NextStep {
    enum class Action { OpenModel, TrainFurther, NewRun };

    Action action = Action::OpenModel;
    std::string title;                            // for the button
    std::int64_t epochs = 0;                      // to train further
    std::map<std::string, std::string> settings;  // for a new run: keys and their YAML values
};

// How good a finished run's model is.
struct Verdict {
    std::string baselineName;  // empty if nothing was held out
    Results baselineMetrics;   // each with valid_ or test_ before it
    Strings sentences;         // the last says what to do next
    NextStep nextStep;
};

// {baseline: {name, metrics}, verdict: [sentence], next_step: {action, title, epochs, settings}}
Json toJson(const Verdict& verdict);
// From an object that has those keys. Throws Json::exception.
std::optional<Verdict> verdictIn(const Json& object);

}

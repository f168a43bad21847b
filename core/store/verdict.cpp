#include "core/store/verdict.h"

#include "core/store/events.h"

#include <algorithm>
#include <array>

namespace trainyard {
namespace {

constexpr std::array actionNames{"open_model", "train_further", "new_run"};

NextStep nextStepFrom(const Json& json) {
    const auto* action = std::ranges::find(actionNames, valueOr<std::string>(json, "action", ""));
    return {.action = static_cast<NextStep::Action>(action == actionNames.end() ? 0 : action - actionNames.begin()),
            .title = valueOr<std::string>(json, "title", ""),
            .epochs = std::clamp<std::int64_t>(wholeOrZero(json, "epochs"), 0, 1'000'000),
            .settings = valueOr(json, "settings", std::map<std::string, std::string>())};
}

}

Json toJson(const Verdict& verdict) {
    const auto& step = verdict.nextStep;
    const Json baseline{{"name", verdict.baselineName}, {"metrics", toJson(verdict.baselineMetrics)}};
    return {{"baseline", verdict.baselineName.empty() ? Json() : baseline},
            {"verdict", verdict.sentences},
            {"next_step",
             {{"action", actionNames.at(static_cast<std::size_t>(step.action))},
              {"title", step.title},
              {"epochs", step.epochs},
              {"settings", step.settings}}}};
}

std::optional<Verdict> verdictIn(const Json& object) {
    auto sentences = valueOr(object, "verdict", Strings());
    if (sentences.empty()) return std::nullopt;
    const auto baseline = valueOr(object, "baseline", Json::object());
    return Verdict{.baselineName = valueOr<std::string>(baseline, "name", ""),
                   .baselineMetrics = resultsFrom(baseline.value("metrics", Json::object())),
                   .sentences = std::move(sentences),
                   .nextStep = nextStepFrom(valueOr(object, "next_step", Json::object()))};
}

}

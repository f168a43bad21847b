#include "core/predict/card_facts.h"

#include "core/predict/held_out.h"
#include "core/store/workspace.h"
#include "core/train/origin.h"

namespace trainyard {
namespace {

void countRowsOfRun(Facts& origin, const LoadedModel& model) {
    const auto count = [&](const char* key, const auto& read) {
        try {
            origin[key] = std::to_string(read().size());
        } catch (const InputError&) {
            origin.erase(key);  // the run has no such rows, or their file has changed
        }
    };
    count("train_rows", [&] { return crossValidatedRows(model); });
    count("valid_rows", [&] { return heldOutRows(model, Split::Validation); });
    count("test_rows", [&] { return heldOutRows(model, Split::Test); });
}

void addFactsOfRun(CardFacts& facts, const LoadedModel& model) {
    const auto folder = runOf(model);
    if (!folder) return;
    auto run = summarizeRun(*folder);
    if (facts.origin.empty()) {
        facts.origin = originOfBase(run.info.model["name"], run.info.model["revision"]);
        countRowsOfRun(facts.origin, model);
    }
    // A run tests its best checkpoint, or its final weights if it ranks none.
    const auto testedStep = run.best && run.best->kind == CheckpointKind::TopK ? run.best->step : run.info.steps;
    if (run.info.status != RunStatus::Finished || testedStep != model.info().step) return;
    for (const auto& each : run.info.metrics)
        if (each.first.starts_with("test_")) mergeResults(facts.scores, {each});
}

}

CardFacts cardFactsOf(const LoadedModel& model, const Watcher& watcher) {
    const auto& info = model.info();
    CardFacts facts{.origin = info.origin, .wasTrainedHere = info.step > 0};
    for (const auto& each : info.metrics)
        if (each.first.starts_with("valid_") || each.first.starts_with("test_")) facts.scores.push_back(each);
    try {
        addFactsOfRun(facts, model);
    } catch (const InputError&) {
        facts.origin = info.origin;  // a damaged run must not stop its model from being exported
    }
    if (facts.origin.empty() && !facts.wasTrainedHere)
        facts.origin = originOfBase(model.model().name, model.model().revision);

    const auto base = facts.of("base");
    facts.licence = base.empty() || base == scratchModelName ? Licence{facts.of("licence"), facts.of("licence_name")}
                                                             : licenceOfHubModel(base, facts.of("revision"), watcher);
    return facts;
}

}

#include "core/predict/card_facts.h"

#include "core/models/licence.h"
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

void addLicenceFromHub(CardFacts& facts, const Watcher& watcher) {
    const auto base = facts.of("base");
    if (!base.empty() && base != scratchModelName && facts.of("licence").empty())
        facts.origin.merge(licenceOfHubModel(base, facts.of("revision"), watcher));
}

void addChangedKeys(CardFacts& facts, const Strings& keys) {
    auto all = facts.of("changed_keys").empty() ? Strings() : split(facts.of("changed_keys"), ", ");
    for (const auto& key : keys)
        if (std::ranges::count(all, key) == 0) all.push_back(key);
    if (!all.empty()) facts.origin["changed_keys"] = join(all, ", ");
}

}

CardFacts cardFactsOf(const LoadedModel& model, ModelUse use, const Watcher& watcher) {
    const auto& info = model.info();
    CardFacts facts{.origin = info.origin};
    for (const auto& each : info.metrics)
        if (each.first.starts_with("valid_") || each.first.starts_with("test_")) facts.scores.push_back(each);
    try {
        addFactsOfRun(facts, model);
    } catch (const InputError&) {
        facts.origin = info.origin;  // a damaged run must not stop its model from being exported
    }
    if (facts.origin.empty() && info.folder.empty())
        facts.origin = originOfBase(model.model().name, model.model().revision);
    addLicenceFromHub(facts, watcher);
    addChangedKeys(facts, keysThatChangeAnswers(model, use));
    return facts;
}

}

#include "core/compat/released_plan.h"

#include "core/tasks/classification/reading.h"
#include "core/tasks/generation/training.h"
#include "core/train/plan.h"

namespace trainyard {

void fillReleasedMembers(Plan& plan) {
    const auto* generation = dynamic_cast<const GenerationPlan*>(plan.task.get());
    if (!generation) return;
    plan.infilling = generation->infilling();
    plan.validReferences = generation->referencesOf(Split::Validation);
    plan.testReferences = generation->referencesOf(Split::Test);
}

std::string taskOfDataset(const Config& config, const Dataset& dataset) {
    if (dataset.task.empty() && config.generates()) return "generation";
    const bool labelled = dataset.task.empty() || dataset.task == "single_label" || dataset.task == "multi_label";
    return labelled ? classificationName(dataset.labels) : dataset.task;
}

}

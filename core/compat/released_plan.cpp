#include "core/compat/released_plan.h"

#include "core/tasks/classification/reading.h"
#include "core/tasks/generation/training.h"

namespace trainyard {

void ReleasedPlan::fillReleasedMembers(const TaskPlan& task) {
    const auto* generation = dynamic_cast<const GenerationPlan*>(&task);
    if (!generation) return;
    infilling = generation->infilling();
    validReferences = generation->referencesOf(Split::Validation);
    testReferences = generation->referencesOf(Split::Test);
}

std::string ReleasedPlan::releasedTaskName(const Config& config, const Dataset& dataset) {
    if (dataset.task.empty() && config.generates()) return "generation";
    const bool labelled = dataset.task.empty() || dataset.task == "single_label" || dataset.task == "multi_label";
    return labelled ? classificationName(dataset.labels) : dataset.task;
}

}

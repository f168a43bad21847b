#pragma once

#include "core/tasks/task_definition.h"

// Finds tasks in the registry: by name, by the data, or by a trained model.
namespace trainyard {

// Null if no task has this name, as for auto.
const TaskDefinition* findTask(const std::string& name);
// Throws InputError.
const TaskDefinition& taskNamed(const std::string& name);
// The metrics of that name. For an unknown one, those of the first task.
TaskName describeTask(const std::string& name);
// The score to lead with, without valid_. It is the monitor if that is a score of the held-out rows, and else the
// task's first that `isKnown`, since a loss says little to most people.
std::string mainMetricOf(const std::string& task, const std::string& monitor,
                         const std::function<bool(const std::string&)>& isKnown);

struct TaskChoice {
    const TaskDefinition* task = nullptr;
    std::string reason;  // empty if the configuration names it
    Strings warnings;
};

// The task that the configuration names, or with auto the one that fits best. Throws InputError if two do.
TaskChoice chooseTask(TrainingFile& file);
// For a model that does not name its task.
const TaskDefinition& taskOfModel(const ModelSource& model);

// The extensions that the tasks read besides those of tables.
Strings taskFileExtensions();
// Whether it is a table, or another file that some task reads.
bool isTrainingFile(const std::filesystem::path& file);

}

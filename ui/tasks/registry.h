#pragma once

#include "ui/tasks/task_view.h"

namespace trainyard::ui {

// The view of the task that has this name, or the plain one. Auto counts as core's first task.
const TaskView& viewOfTask(const std::string& name);
// Every embedded example, with those that a view describes first.
std::vector<ExampleChoice> exampleChoices();

}

#pragma once

#include "core/config/config.h"

class QWidget;

namespace trainyard::ui {

class WorkspaceEditor;

// Asks for the number of folds, then queues and trains a run for each. False if the user cancels.
bool askAndCrossValidate(QWidget* parent, const Config& config, WorkspaceEditor& editor);

}

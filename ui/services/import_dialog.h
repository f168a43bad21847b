#pragma once

#include "core/tasks/file_use.h"

class QWidget;

namespace trainyard::ui {

// Shows an ImportView in a modal dialog, and remembers the choices. Nothing if the user cancels.
std::optional<ImportedFile> askHowToRead(QWidget* parent, const FileRequest& request);

}

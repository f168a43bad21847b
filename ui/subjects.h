#pragma once

#include "ui/workbench.h"

// Works out what a path is and reads what the workbench needs of it. Call these off the GUI thread.
namespace trainyard::ui {

// Nothing for a folder of runs. Throws InputError.
std::optional<Workbench::Subject> subjectAt(const std::filesystem::path& given);
Workbench::Subject exampleSubject();

}

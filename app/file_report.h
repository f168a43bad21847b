#pragma once

#include "core/base/json.h"
#include "core/tasks/file_view.h"

// The training file as it is read, for `check`: what the window's import view shows.
namespace trainyard::app {

FileView viewOfTrainingFile(const Config& config, const Watcher& watcher);
// Its format in a line, then its first rows under the columns' names and roles.
std::string fileText(const FileView& view);
Json fileJson(const FileView& view);

}

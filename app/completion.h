#pragma once

#include "core/base/strings.h"

namespace CLI {
class App;
}

namespace trainyard::app {

// What a shell should offer for the last of `words`, which are those after the program's name. Each line is a choice, a
// tab and what it means. A last line ":files" asks for the names of files too.
std::string completionsOf(const CLI::App& batch, const Strings& words);

}

#include "app/commands.h"
#include "app/window.h"
#include "core/base/path_text.h"
#include "core/base/platform.h"
#include "core/base/processes.h"
#include "core/base/version.h"

#include <iostream>

namespace {

constexpr const char* usage = R"(Fine-tunes text models on your own data.

Usage:
  trainyard [CONFIG | RUN | FOLDER | DATA | example]   open the window
  trainyard --batch DATA | CONFIG                      train with no display
  trainyard --batch --help                             list the other commands
  trainyard --version
)";

}

int main(int argc, char** argv) {
    using namespace trainyard;
    reserveStandardStreams();
    keepFreedMemory();
    Strings arguments(argv + 1, argv + argc);
    for (auto& argument : arguments) argument = pathFromText(argument);  // a script may pass on a path from our JSON
    const auto first = arguments.empty() ? "" : arguments.front();
    if (first == "--version") {
        std::cout << "trainyard " << version() << '\n';
        return app::Done;
    }
    if (first == "--complete") {  // for the shells' completion scripts
        std::cout << app::completions({arguments.begin() + 1, arguments.end()});
        return app::Done;
    }
    if (const auto flag = std::ranges::find(arguments, "--batch"); flag != arguments.end()) {
        arguments.erase(flag);
        return app::runBatch(arguments);
    }
    if (first == "--help" || first == "-h") {
        std::cout << usage;
        return app::Done;
    }
    if (arguments.size() > 1 || first.starts_with('-')) {
        std::cerr << usage;
        return app::BadInput;
    }
    return app::openWindow(first);
}

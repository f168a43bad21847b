// Replaces window.cpp in a build with TRAINYARD_BUILD_WINDOW=OFF.
#include "app/exit_code.h"
#include "app/window.h"
#include "core/base/error.h"

#include <iostream>

namespace trainyard::app {
namespace {

InputError cannotDraw(const std::filesystem::path& file) {
    return InputError({.file = file,
                       .cause = "This Trainyard was built without Qt, so it cannot draw figures",
                       .remedy = "Name a .csv file for the values, or use a build with TRAINYARD_BUILD_WINDOW=ON"});
}

}

int openWindow(const std::string& /*subject*/) {
    std::cerr << "This Trainyard was built without Qt, so it has no window. To train: trainyard --batch CONFIG\n";
    return BadInput;
}

void checkCanDraw(const std::filesystem::path& file) { throw cannotDraw(file); }

std::string drawCurves(const std::filesystem::path& file, const std::vector<Chart>& /*charts*/,
                       const std::vector<PlottedRun>& /*runs*/, const CurveStyle& /*style*/) {
    throw cannotDraw(file);
}

std::optional<std::string> drawScores(const std::vector<ScoreChart>& /*charts*/) { return std::nullopt; }

}

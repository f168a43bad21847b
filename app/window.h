#pragma once

#include "core/curves/chart.h"
#include "core/store/comparison.h"

// The program's only uses of Qt. Defined in window.cpp, or in without_window.cpp if TRAINYARD_BUILD_WINDOW is OFF.
namespace trainyard::app {

// Opens `subject` in the window unless it is empty, and returns the exit code when the window closes.
int openWindow(const std::string& subject);

struct CurveStyle {
    Axis axis = Axis::Step;
    double smoothing = 0;
    bool logarithmic = false;
};

// Throws InputError unless this build can draw a figure in the format that the file's extension names.
void checkCanDraw(const std::filesystem::path& file);
// Draws the runs' whole curves in the format that `file` names, and returns the bytes to write to it.
std::string drawCurves(const std::filesystem::path& file, const std::vector<Chart>& charts,
                       const std::vector<PlottedRun>& runs, const CurveStyle& style);
// The contents of a PNG file, or nothing if this build cannot draw.
std::optional<std::string> drawScores(const std::vector<ScoreChart>& charts);

}

#include "app/window.h"

#include "app/exit_code.h"
#include "core/base/platform.h"
#include "ui/application.h"
#include "ui/plots/figure.h"

#include <iostream>

namespace trainyard::app {

int openWindow(const std::string& subject) {
    if (hasDisplay()) return ui::runWindow(subject);
    std::cerr << "There is no display for the window. To train without one: trainyard --batch CONFIG\n";
    return BadInput;
}

void checkCanDraw(const std::filesystem::path& file) { ui::figureFormatOf(file); }

std::string drawCurves(const std::filesystem::path& file, const std::vector<Chart>& charts,
                       const std::vector<PlottedRun>& runs, const CurveStyle& style) {
    const auto view =
        ui::wholeView(runs, {.axis = style.axis, .smoothing = style.smoothing, .logarithmic = style.logarithmic});
    return ui::withoutDisplay([&] { return ui::curvesFigure(charts, view, ui::figureFormatOf(file)); });
}

std::optional<std::string> drawScores(const std::vector<ScoreChart>& charts) {
    return ui::withoutDisplay([&] { return ui::scoresFigure(charts, ui::FigureFormat::Png); });
}

}

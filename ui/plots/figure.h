#pragma once

#include "core/store/comparison.h"
#include "ui/plots/curve_plot.h"

// Plots as the bytes of a PNG or PDF file: on white, and the same size whatever the window's.
namespace trainyard::ui {

enum class FigureFormat { Png, Pdf };

// Both decide by the extension. figureFormatOf throws InputError for an unknown one.
bool isCsv(const std::filesystem::path& file);
FigureFormat figureFormatOf(const std::filesystem::path& file);
// The view that shows all of the runs from start to end.
CurveView wholeView(const std::vector<PlottedRun>& runs, CurveView view);

std::string curvesFigure(const std::vector<Chart>& charts, const CurveView& view, FigureFormat format);
std::string scoresFigure(const std::vector<ScoreChart>& charts, FigureFormat format);

// Makes a figure where there is no application, and perhaps no display.
std::string withoutDisplay(const std::function<std::string()>& figure);

}

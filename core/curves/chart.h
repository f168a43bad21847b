#pragma once

#include "core/curves/history.h"
#include "core/store/workspace.h"

// What goes into each metric's plot, for the window and for exported pictures alike.
namespace trainyard {

struct PlottedRun {
    RunSummary summary;
    std::shared_ptr<const History> history;
    Checkpoints checkpoints;  // shown as markers on the curves
    int colour = 0;
    std::string name;  // in the legend. If empty, its title or its folder's name
};

struct Trace {
    enum class Kind { EachStep, EachEpoch, Validation };

    std::string label;
    int colour = 0;
    Kind kind = Kind::EachStep;
    std::shared_ptr<const Series> series;
    std::shared_ptr<const Band> band;  // for a group of seeds, whose mean `series` is
};

struct Marker {
    std::string name;
    bool best = false;
    int colour = 0;
    std::shared_ptr<const Series> series;
    std::size_t index = 0;
};

struct Chart {
    std::string metric;
    std::vector<Trace> traces;
    std::vector<Marker> markers;
    bool ofOneRun = false;  // if true, colours distinguish training from validation; otherwise, the runs
};

// With `groupSeeds`, runs that differ in nothing but their seed or fold become one mean with a band.
Chart chartOf(const std::string& metric, const std::vector<PlottedRun>& runs, bool groupSeeds);
// By folder, the colour that each run is drawn in. Empty for one run, whose colours mean training and validation.
std::map<std::filesystem::path, int> coloursOf(const std::vector<PlottedRun>& runs, bool groupSeeds);
Strings metricsOf(const std::vector<PlottedRun>& runs);
// The loss, the monitored metric, a main score or two and, for one run, the learning rate.
Strings usualMetrics(const std::vector<PlottedRun>& runs);
// The default smoothing weight, which averages over about a sixtieth of the longest run.
double usualSmoothing(const std::vector<PlottedRun>& runs);

// Throws InputError.
PlottedRun readPlottedRun(const std::filesystem::path& run, int colour);
// A line for each step of each run, with a column for each metric.
void writeCurvesCsv(const std::filesystem::path& file, const std::vector<PlottedRun>& runs);

}

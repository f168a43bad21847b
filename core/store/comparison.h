#pragma once

#include "core/store/workspace.h"

// Compares the settings and scores of runs.
namespace trainyard {

// The names in RunInfo::data of the files that two runs read from one path, but with different contents. Then
// "model", if that is so of the base model, and "corrections".
Strings changedData(const Runs& runs);
// For the runs of a sweep. Empty if no data has changed.
std::string changedDataWarning(const Runs& runs);
// The keys on which the runs don't all agree: the dataHashKey of any changed data, and then in the order of the field
// table. Names and folders don't count.
Strings differingSettings(const Runs& runs);
// The same with the seed last, since a score is the least likely to depend on that.
Strings variedSettings(const Runs& runs);
// Whether the setting only names a run or its folders.
bool isAboutNaming(const std::string& key);
// By folder: each run's title or, where several have the same one, its folder's name.
std::map<std::filesystem::path, std::string> distinctNamesOf(const Runs& runs);
bool differOnlyInSeed(const RunInfo& first, const RunInfo& second);
// A setting as a person would write it: no quotes, and a dash if it is unset.
std::string settingText(const RunSummary& run, const std::string& key);

// The best checkpoint's value of the monitor, or else the run's last one.
std::optional<double> scoreOf(const RunSummary& run);
// The best score first. Those with none come last.
Runs rankedRuns(Runs runs);
// The runs of one sweep, ranked.
Runs runsOfSweep(const Runs& runs, const std::string& sweep);

// What to compare a run with: of `runs`, which are newest first, the latest earlier one of its task that has a
// checkpoint, or else the earliest later one. One on the same training file is preferred. Null if there is none.
const RunSummary* rivalOf(const RunSummary& run, const Runs& runs);

// One setting of some runs against their scores.
struct ScoreChart {
    struct Point {
        double position = 0;
        double score = 0;
    };

    std::string setting;
    std::string monitor;
    Strings categories;  // empty if all values are numbers; otherwise a position is an index here
    bool logarithmic = false;
    std::vector<Point> points;  // the best first
    std::vector<Point> means;   // of each position, from left to right
};

ScoreChart scoreChartOf(const Runs& runs, const std::string& setting);

}

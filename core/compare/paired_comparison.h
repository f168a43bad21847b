#pragma once

#include "core/compare/compared_model.h"

#include <array>

// Scores two models on rows that neither trained on, against the same answers. Everything here goes from the first
// to the second: a difference is the second's score less the first's.
namespace trainyard {

struct ComparisonRequest {
    std::array<std::filesystem::path, 2> models;  // runs, for their best checkpoints, or any models
    std::array<std::string, 2> names;             // if empty, they are named after their runs
    std::filesystem::path data;                   // a labelled file, in place of the runs' held-out rows
    std::optional<Split> split;                   // unset, the test rows if they have any in common
    std::string metric;                           // unset, the monitor or the task's main score
    Strings assignments;                          // as for --set, for both
};

struct ScoreDifference {
    std::string metric;
    double first = 0;
    double second = 0;
    Interval interval;  // of the difference

    double difference() const { return second - first; }
};

struct ChangedRow {
    std::int64_t line = 0;
    std::string text;
    std::string truth;
    std::string first;
    std::string second;
    double gain = 0;  // above 0 if the second's answer is the better one
};

struct ComparedSide {
    std::string name;
    std::filesystem::path run;  // empty if it has none
    std::filesystem::path checkpoint;
    bool answersByFolds = false;
    bool knowsTrainingRows = false;
    bool isCorrected = false;
};

struct PairedComparison {
    std::array<ComparedSide, 2> sides;
    ComparedRows kind = ComparedRows::Validation;
    std::filesystem::path file;
    std::int64_t rows = 0;
    std::int64_t seenRows = 0;        // left out, since one of them trained on them or may have
    std::size_t truthSide = 0;        // whose rows and answers are used
    std::int64_t relabelledRows = 0;  // of `rows`, those that the other run had another answer for
    bool renamesLabels = false;
    Strings unsharedLabels;
    // The names in RunInfo::data under which the runs differ, and "columns" if they read other columns or sheets of
    // one file. Unset if either model has no run.
    std::optional<Strings> differingData;
    std::vector<ScoreDifference> scores;  // the one to go by first
    std::vector<ChangedRow> changed;      // the largest gain or loss first
    Strings warnings;                     // from reading the file

    std::int64_t betterRows() const;
    std::int64_t worseRows() const;
    // The side that is better by the first score, unless chance could explain it.
    std::optional<std::size_t> winner() const;
};

// Throws InputError or Stopped.
PairedComparison compareModels(const ComparisonRequest& request, const Watcher& watcher = {});

}

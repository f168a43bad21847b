#pragma once

#include "core/data/examples.h"
#include "core/metrics/intervals.h"
#include "core/metrics/text_overlap.h"

// A model's answers row by row, in a form that all tasks share, so that two models can be scored on the same rows
// against the same truth.
namespace trainyard {

// What a model gave for a row, or what the row itself says.
struct RowAnswer {
    std::string text;             // for a person. Empty if `labels` says it all
    Strings labels;               // by name, in ascending order
    Strings spans;                // the entities, each as one word, in ascending order
    std::vector<double> numbers;  // whatever else the task's metrics need

    std::string shown() const { return labels.empty() ? text : join(labels, ", "); }
};

struct AnsweredRow {
    std::int64_t line = 0;
    std::string text;
    RowAnswer truth;
    RowAnswer predicted;
};

using AnsweredRows = std::vector<AnsweredRow>;

struct RowMetric {
    std::string name;
    // `labels` has all that the rows name, in ascending order. The scorer keeps no reference to either.
    std::function<RowScorer(const AnsweredRows& rows, const Strings& labels)> scorerOf;
};

struct RowScores {
    AnsweredRows rows;
    std::vector<RowMetric> metrics;  // the one to go by first. None if the task cannot be compared
    // How right a row's answer is. More is better.
    std::function<double(const AnsweredRow&)> merit;
};

// A row's texts as one.
std::string joinedSources(const Example& row);
// For the tasks that write. `headline` is rougeL or exact_match.
RowScores rowScoresOfWritings(std::span<const Writing> writings, const std::string& headline);

// Reads one of the numbers of a row's prediction.
std::function<double(const AnsweredRow&)> predictedNumber(std::size_t index);
// The mean of something that each row has.
RowMetric meanMetric(std::string name, std::function<double(const AnsweredRow&)> valueOfRow);
// The F1 of two ascending lists. It is 1 if both are empty.
double overlapF1(const Strings& truth, const Strings& predicted);
// The F1 of all rows' labels or spans together.
RowMetric pooledF1Metric(std::string name, Strings RowAnswer::* items);

}

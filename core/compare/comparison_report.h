#pragma once

#include "core/compare/paired_comparison.h"

// A paired comparison in words, as JSON and as a file.
namespace trainyard {

// Which is better, by how much, and how sure that is.
std::string verdictOf(const PairedComparison& comparison);
// Sentences on the rows, the answers that were taken as true, and whether the runs' data differed.
Strings notesOn(const PairedComparison& comparison);
// How many predictions changed, and which way.
std::string changesSummary(const PairedComparison& comparison);
// better, worse or neither, of the second model's answer.
std::string outcomeOf(const ChangedRow& row);
// Four decimals with their sign, or a dash for NaN.
std::string formatDifference(double value);
std::string formatInterval(Interval interval);

Json toJson(const PairedComparison& comparison);
// Safe for a terminal.
std::string comparisonText(const PairedComparison& comparison);
// In the format of its name. Throws InputError.
void writeChangedRows(const std::filesystem::path& file, const PairedComparison& comparison);

}

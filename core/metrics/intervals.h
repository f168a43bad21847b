#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

// 95% confidence intervals for a score that was measured on a sample of rows.
namespace trainyard {

struct Interval {
    double low = 0;
    double high = 0;
};

// Wilson's, for a share of the rows.
Interval wilsonInterval(double share, std::int64_t rows);

using RowScorer = std::function<double(std::span<const std::int64_t> rows)>;

// The percentile bootstrap, for a score of at most 1. It draws the same rows every time. Both ends are NaN if the
// score is undefined.
Interval bootstrapInterval(std::int64_t rows, const RowScorer& score);
// The same for the mean of a score that each row has.
Interval bootstrapMeanInterval(std::vector<double> scores);
// The percentile bootstrap of `second` less `first`, where each draw gives both the same rows. Both ends are NaN if
// the difference is undefined.
Interval pairedBootstrapInterval(std::int64_t rows, const RowScorer& first, const RowScorer& second);

RowScorer meanScorer(std::vector<double> values);
// The sum of the parts over that of the wholes, or 0 if that is 0.
RowScorer ratioScorer(std::vector<double> parts, std::vector<double> wholes);

}

#pragma once

#include <cstdint>
#include <functional>
#include <span>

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

}

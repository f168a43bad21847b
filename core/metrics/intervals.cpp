#include "core/metrics/intervals.h"

#include "core/base/random.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace trainyard {

Interval wilsonInterval(double share, std::int64_t rows) {
    constexpr double z = 1.959963984540054;
    const double added = z * z / static_cast<double>(rows);
    const double centre = (share + added / 2) / (1 + added);
    const double reach = std::sqrt(added * share * (1 - share) + added * added / 4) / (1 + added);
    return {.low = std::max(0.0, centre - reach), .high = std::min(1.0, centre + reach)};
}

Interval bootstrapInterval(std::int64_t rows, const RowScorer& score) {
    std::vector<std::int64_t> sample(rows);
    std::iota(sample.begin(), sample.end(), 0);
    const double observed = rows > 0 ? score(sample) : NAN;
    if (std::isnan(observed)) return {.low = NAN, .high = NAN};

    // Fewer draws for many rows, where the interval is narrow anyway.
    const auto draws = std::clamp<std::int64_t>(3'000'000 / rows, 100, 1000);
    std::vector<double> scores;
    for (std::int64_t draw = 0; draw < draws; ++draw) {
        const auto key = randomKey(0, RandomStream::Bootstrap, draw);
        for (std::int64_t i = 0; i < rows; ++i) sample[i] = static_cast<std::int64_t>(mixKey(key, i) % rows);
        if (const double value = score(sample); !std::isnan(value)) scores.push_back(value);
    }
    std::ranges::sort(scores);
    // If every row is right, or none, all draws agree, however few the rows are.
    if (scores.empty() || scores.front() == scores.back())
        return observed >= 0 ? wilsonInterval(observed, rows) : Interval{.low = -1, .high = 1};
    const auto tail = scores.size() / 40;
    return {.low = std::min(observed, scores[tail]), .high = std::max(observed, scores[scores.size() - 1 - tail])};
}

}

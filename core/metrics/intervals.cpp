#include "core/metrics/intervals.h"

#include "core/base/random.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace trainyard {
namespace {

double scoreOfAllRows(std::int64_t rows, const RowScorer& score) {
    std::vector<std::int64_t> all(rows);
    std::iota(all.begin(), all.end(), 0);
    return rows > 0 ? score(all) : NAN;
}

// In ascending order, without those that are undefined.
std::vector<double> resampledScores(std::int64_t rows, std::int64_t draws, const RowScorer& score) {
    std::vector<std::int64_t> sample(rows);
    std::vector<double> scores;
    for (std::int64_t draw = 0; draw < draws; ++draw) {
        const auto key = randomKey(0, RandomStream::Bootstrap, draw);
        for (std::int64_t i = 0; i < rows; ++i) sample[i] = static_cast<std::int64_t>(mixKey(key, i) % rows);
        if (const double value = score(sample); !std::isnan(value)) scores.push_back(value);
    }
    std::ranges::sort(scores);
    return scores;
}

Interval middleOfDraws(const std::vector<double>& scores, double observed) {
    const auto tail = scores.size() / 40;
    return {.low = std::min(observed, scores[tail]), .high = std::max(observed, scores[scores.size() - 1 - tail])};
}

double sumOverRows(const std::vector<double>& values, std::span<const std::int64_t> rows) {
    double sum = 0;
    for (const auto row : rows) sum += values[row];
    return sum;
}

}

Interval wilsonInterval(double share, std::int64_t rows) {
    constexpr double z = 1.959963984540054;
    const double added = z * z / static_cast<double>(rows);
    const double centre = (share + added / 2) / (1 + added);
    const double reach = std::sqrt(added * share * (1 - share) + added * added / 4) / (1 + added);
    return {.low = std::max(0.0, centre - reach), .high = std::min(1.0, centre + reach)};
}

Interval bootstrapInterval(std::int64_t rows, const RowScorer& score) {
    const double observed = scoreOfAllRows(rows, score);
    if (std::isnan(observed)) return {.low = NAN, .high = NAN};

    // Fewer draws for many rows, where the interval is narrow anyway.
    const auto scores = resampledScores(rows, std::clamp<std::int64_t>(3'000'000 / rows, 100, 1000), score);
    // If every row is right, or none, all draws agree, however few the rows are.
    if (scores.empty() || scores.front() == scores.back())
        return observed >= 0 ? wilsonInterval(observed, rows) : Interval{.low = -1, .high = 1};
    return middleOfDraws(scores, observed);
}

Interval bootstrapMeanInterval(std::vector<double> scores) {
    const auto rows = std::ssize(scores);
    return bootstrapInterval(rows, meanScorer(std::move(scores)));
}

Interval pairedBootstrapInterval(std::int64_t rows, const RowScorer& first, const RowScorer& second) {
    const RowScorer difference = [&](std::span<const std::int64_t> sample) { return second(sample) - first(sample); };
    const double observed = scoreOfAllRows(rows, difference);
    if (std::isnan(observed)) return {.low = NAN, .high = NAN};

    // More draws than for one score, since a verdict hangs on which side of 0 an end falls.
    const auto scores = resampledScores(rows, std::clamp<std::int64_t>(6'000'000 / rows, 400, 4000), difference);
    return scores.empty() ? Interval{.low = NAN, .high = NAN} : middleOfDraws(scores, observed);
}

RowScorer meanScorer(std::vector<double> values) {
    return [values = std::move(values)](std::span<const std::int64_t> rows) {
        return sumOverRows(values, rows) / static_cast<double>(rows.size());
    };
}

RowScorer ratioScorer(std::vector<double> parts, std::vector<double> wholes) {
    return [parts = std::move(parts), wholes = std::move(wholes)](std::span<const std::int64_t> rows) {
        const double whole = sumOverRows(wholes, rows);
        return whole == 0 ? 0 : sumOverRows(parts, rows) / whole;
    };
}

}

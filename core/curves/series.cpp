#include "core/curves/series.h"

#include <algorithm>

namespace trainyard {
namespace {

constexpr std::size_t blockSize = 16;

}

void Timeline::add(double step, double seconds) {
    const double before = m_seconds.empty() ? 0 : m_seconds.back();
    m_steps.push_back(step);
    m_seconds.push_back(seconds > before ? seconds : before);  // binary search needs ascending times
}

double Timeline::at(Axis axis, std::size_t index) const {
    if (axis == Axis::Seconds) return m_seconds[index];
    return axis == Axis::Step ? m_steps[index] : m_steps[index] / m_stepsPerEpoch;
}

std::size_t Timeline::firstFrom(Axis axis, double position) const {
    const auto& positions = axis == Axis::Seconds ? m_seconds : m_steps;
    return std::ranges::lower_bound(positions, axis == Axis::Epoch ? position * m_stepsPerEpoch : position) -
           positions.begin();
}

std::size_t Timeline::nearest(Axis axis, double position) const {
    const auto after = std::min(firstFrom(axis, position), size() - 1);
    return after > 0 && position - at(axis, after - 1) < at(axis, after) - position ? after - 1 : after;
}

void Extremes::include(double value) {
    if (std::isfinite(value)) include({value, value > 0 ? value : INFINITY, value});
}

void Extremes::include(const Extremes& other) {
    lowest = std::min(lowest, other.lowest);
    lowestPositive = std::min(lowestPositive, other.lowestPositive);
    highest = std::max(highest, other.highest);
}

void Values::add(double value) {
    m_values.push_back(value);
    std::size_t level = 0;
    for (auto count = m_values.size(); count % blockSize == 0; count /= blockSize, ++level) {
        Extremes block;
        for (auto i = count - blockSize; i < count; ++i)
            level == 0 ? block.include(m_values[i]) : block.include(m_levels[level - 1][i]);
        if (level == m_levels.size()) m_levels.emplace_back();
        m_levels[level].push_back(block);
    }
}

Extremes Values::extremes(std::size_t first, std::size_t end) const {
    Extremes found;
    for (std::size_t level = 0; first < end; ++level, first /= blockSize, end /= blockSize) {
        const auto take = [&](std::size_t i) {
            level == 0 ? found.include(m_values[i]) : found.include(m_levels[level - 1][i]);
        };
        while (first < end && first % blockSize != 0) take(first++);
        while (first < end && end % blockSize != 0) take(--end);
    }
    return found;
}

const Values& Smoother::follow(const Values& source) {
    for (auto i = m_smoothed.size(); i < source.size(); ++i) {
        if (!std::isfinite(source[i])) {
            m_smoothed.add(NAN);
            continue;
        }
        m_sum = m_weight * m_sum + source[i];
        m_mass = m_weight * m_mass + 1;
        m_smoothed.add(m_sum / m_mass);
    }
    return m_smoothed;
}

std::vector<CurvePoint> outline(const Timeline& timeline, const Values& values, const Viewport& view) {
    const auto indexAt = [&](double position) {
        return std::min(values.size(), timeline.firstFrom(view.axis, position));
    };
    std::vector<CurvePoint> points;
    const auto add = [&](std::size_t index, double value) {
        const bool drawable = std::isfinite(value) && (!view.logarithmic || value > 0);
        points.push_back({timeline.at(view.axis, index), drawable ? value : NAN});
    };
    auto first = indexAt(view.from);
    const auto end = indexAt(view.to);
    if (first > 0) add(first - 1, values[first - 1]);
    // Ranges aligned with the blocks are quick to summarize, and don't flicker as the view is dragged.
    const auto perColumn = (end - first + view.columns - 1) / view.columns;
    std::size_t block = 1;
    while (block * blockSize * 2 <= perColumn) block *= blockSize;
    const auto stretch = perColumn <= 2 ? 1 : (perColumn + block - 1) / block * block;
    while (first < end) {
        const auto column = first / stretch;
        const auto next = std::min(end, (column + 1) * stretch);
        if (next - first == 1) {
            add(first, values[first]);
        } else {
            const auto found = values.extremes(first, next);
            const double lowest = view.logarithmic ? found.lowestPositive : found.lowest;
            // Alternate the order of minimum and maximum from column to column, so that the joining lines are short.
            add((first + next) / 2, column % 2 == 0 ? lowest : found.highest);
            add((first + next) / 2, column % 2 == 0 ? found.highest : lowest);
        }
        first = next;
    }
    if (end < values.size()) add(end, values[end]);
    return points;
}

Band bandOf(const std::vector<std::shared_ptr<const Series>>& members) {
    Band band;
    band.mean.timeline->setStepsPerEpoch(members.front()->timeline->stepsPerEpoch());
    std::vector<std::size_t> next(members.size());
    const auto stepOf = [&](std::size_t member) {
        const auto& series = *members[member];
        return next[member] < series.values.size() ? series.timeline->at(Axis::Step, next[member]) : INFINITY;
    };
    for (;;) {
        double step = INFINITY;
        for (std::size_t member = 0; member < members.size(); ++member) step = std::min(step, stepOf(member));
        if (std::isinf(step)) return band;
        double count = 0;
        double mean = 0;
        double squares = 0;
        double seconds = 0;
        for (std::size_t member = 0; member < members.size(); ++member) {
            if (stepOf(member) != step) continue;
            const auto index = next[member]++;
            const double value = members[member]->values[index];
            if (!std::isfinite(value)) continue;
            const double offset = value - mean;
            mean += offset / ++count;
            squares += offset * (value - mean);
            seconds += (members[member]->timeline->at(Axis::Seconds, index) - seconds) / count;
        }
        if (count == 0) mean = NAN;
        const double deviation = count > 1 ? std::sqrt(squares / (count - 1)) : 0;
        band.mean.timeline->add(step, seconds);
        band.mean.values.add(mean);
        band.low.add(mean - deviation);
        band.high.add(mean + deviation);
    }
}

}

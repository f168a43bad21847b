#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

// A metric's values over a run. Every point is kept, and any stretch can be drawn in a time that hardly depends on
// its length.
namespace trainyard {

enum class Axis { Step, Epoch, Seconds };

// When each value was measured.
class Timeline {
public:
    void add(double step, double seconds);
    void setStepsPerEpoch(double steps) { m_stepsPerEpoch = steps; }

    double stepsPerEpoch() const { return m_stepsPerEpoch; }
    std::size_t size() const { return m_steps.size(); }
    double at(Axis axis, std::size_t index) const;
    // The first index at or past `position`.
    std::size_t firstFrom(Axis axis, double position) const;
    // The timeline must not be empty.
    std::size_t nearest(Axis axis, double position) const;

private:
    std::vector<double> m_steps;
    std::vector<double> m_seconds;
    double m_stepsPerEpoch = 1;
};

// The minimum and maximum of some values, ignoring those that are not finite.
struct Extremes {
    double lowest = INFINITY;
    double lowestPositive = INFINITY;
    double highest = -INFINITY;

    void include(double value);
    void include(const Extremes& other);
};

class Values {
public:
    void add(double value);

    std::size_t size() const { return m_values.size(); }
    double operator[](std::size_t index) const { return m_values[index]; }
    Extremes extremes(std::size_t first, std::size_t end) const;

private:
    std::vector<double> m_values;
    std::vector<std::vector<Extremes>> m_levels;  // each entry sums up a block of the level below
};

struct Series {
    std::shared_ptr<Timeline> timeline = std::make_shared<Timeline>();  // all of a run's step metrics share one
    Values values;
};

// An exponential moving average with bias correction. Values that are not finite stay gaps.
class Smoother {
public:
    explicit Smoother(double weight = 0) : m_weight(weight) {}
    // Catches up with `source`, which may have grown since the last call.
    const Values& follow(const Values& source);

private:
    double m_weight;
    double m_sum = 0;
    double m_mass = 0;
    Values m_smoothed;
};

struct Viewport {
    Axis axis = Axis::Step;
    double from = 0;
    double to = 1;
    int columns = 1;
    bool logarithmic = false;
};

struct CurvePoint {
    double position = 0;
    double value = 0;  // NaN for a gap
};

// The points in view, plus one on each side. If there are more points than pixels, only the lowest and the highest
// are kept for about each pixel column.
std::vector<CurvePoint> outline(const Timeline& timeline, const Values& values, const Viewport& view);

struct Band {
    Series mean;
    Values low;  // a standard deviation below
    Values high;
};

// The mean and standard deviation at each step that any member has, over the members with a finite value there.
Band bandOf(const std::vector<std::shared_ptr<const Series>>& members);

}

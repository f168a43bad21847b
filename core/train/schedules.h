#pragma once

#include "core/base/json.h"
#include "core/train/monitor.h"
#include "core/train/steps.h"

namespace trainyard {

struct ScheduleSetup {
    ScheduleConfig config;
    StepCounts steps;
    double baseRate = 0;
    std::int64_t modelWidth = 0;
    Monitor plateauMonitor;
};

// Yields a factor for the base rate.
class Schedule {
public:
    virtual ~Schedule() = default;
    // For the next update, after `updates` of them, in an epoch counted from 0.
    virtual double factor(std::int64_t updates, std::int64_t epoch) const = 0;
    virtual void epochEnded(const Results& /*results*/) {}
    virtual Json state() const { return {}; }
    virtual void restore(const Json& /*state*/) {}
};

std::unique_ptr<Schedule> makeSchedule(const std::string& type, const ScheduleSetup& setup);

// The base rate times the factors of schedule.type and schedule.second.
class LearningRate {
public:
    explicit LearningRate(const ScheduleSetup& setup);

    double at(std::int64_t updates, std::int64_t epoch) const;
    void epochEnded(const Results& results);
    Json state() const;
    void restore(const Json& state);

private:
    double m_base;
    std::vector<std::unique_ptr<Schedule>> m_schedules;
};

}

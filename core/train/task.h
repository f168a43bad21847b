#pragma once

#include "core/train/plan.h"

namespace trainyard {

struct Measurement {
    Results metrics;
    double threshold = 0.5;        // that they were measured at
    std::vector<Writing> samples;  // a few, always of the same sources
    Json report;                   // of the test rows only
};

// All in which classification and generation differ, as the loop sees them. Rows are the training split's.
class Task {
public:
    using Rows = std::span<const std::int64_t>;

    virtual ~Task() = default;

    virtual Batch batch(Rows rows, std::int64_t epoch) const = 0;
    // What the rows' mean loss is divided by. Weighing batches by it makes a window equal to one large batch.
    virtual double lossMass(Rows rows) const = 0;
    virtual Results batchMetrics(const std::vector<float>& logits, Rows rows, double threshold) const = 0;
    virtual Results epochMetrics(const std::vector<float>& logits, Rows rows, double threshold, double loss) const = 0;
    // All ranks call it together. Throws Stopped.
    virtual Measurement measure(Learner& learner, Split split, double threshold, const Watcher& watcher) const = 0;
    // What epochMetrics gives, or what measure does. Throws InputError if the settings ask for what cannot be measured.
    virtual Strings metricNames(bool heldOut) const = 0;
};

// The plan has to outlive it.
std::unique_ptr<Task> makeTask(const Plan& plan);

}

#pragma once

#include "core/curves/series.h"
#include "core/store/events.h"

#include <deque>
#include <map>

namespace trainyard {

struct SiteHistory {
    SiteEvent latest;
    std::int64_t examples = 0;                              // in its latest upload
    std::map<std::string, std::shared_ptr<Series>> series;  // by metric, over the rounds
};

// All that a run's events say, arranged for drawing.
class History {
public:
    void add(const Event& event);
    // Adds the events that the reader has not returned yet.
    void catchUp(EventReader& reader);

    // The metrics' names without the valid_ prefix, training metrics first.
    const Strings& metrics() const { return m_metrics; }
    // At each step if it is measured that often, else at each epoch. Null if there is none.
    std::shared_ptr<const Series> training(const std::string& metric) const;
    std::shared_ptr<const Series> validation(const std::string& metric) const;
    bool isPerStep(const std::string& metric) const { return m_perStep.contains(metric); }

    const Timeline& steps() const { return *m_steps; }
    // The position at which the run should end, or its current position if that is later or the end is unknown.
    double end(Axis axis) const;
    const StepEvent& lastStep() const { return m_lastStep; }
    std::int64_t totalSteps() const { return m_totalSteps; }
    const Results& testResults() const { return m_testResults; }
    // The evaluations that include samples of generated text.
    const std::vector<EvalEvent>& samples() const { return m_samples; }
    const std::map<std::string, SiteHistory>& sites() const { return m_sites; }
    // The number of checkpoints saved or deleted so far.
    std::int64_t checkpointChanges() const { return m_checkpointChanges; }
    // The latest lines, and how many there have been in all.
    const std::deque<std::string>& log() const { return m_log; }
    std::size_t logLines() const { return m_logLines; }

private:
    using SeriesByName = std::map<std::string, std::shared_ptr<Series>>;

    void addStep(const StepEvent& step);
    void addEvaluation(const EvalEvent& evaluation);
    void addSite(const SiteEvent& event);
    Series& seriesFor(SeriesByName& group, const std::string& metric);

    Strings m_metrics;
    std::shared_ptr<Timeline> m_steps = std::make_shared<Timeline>();
    SeriesByName m_perStep;
    SeriesByName m_perEpoch;
    SeriesByName m_validation;
    StepEvent m_lastStep;
    std::int64_t m_totalSteps = 0;
    Results m_testResults;
    std::vector<EvalEvent> m_samples;
    std::map<std::string, SiteHistory> m_sites;
    std::int64_t m_checkpointChanges = 0;
    std::deque<std::string> m_log;
    std::size_t m_logLines = 0;
};

}

#include "core/curves/history.h"

namespace trainyard {
namespace {

constexpr std::size_t mostLogLines = 5000;

template <typename Group>
std::shared_ptr<const Series> seriesIn(const Group& group, const std::string& metric) {
    const auto found = group.find(metric);
    return found == group.end() ? nullptr : found->second;
}

}

void History::add(const Event& event) {
    if (const auto* step = std::get_if<StepEvent>(&event)) addStep(*step);
    if (const auto* evaluation = std::get_if<EvalEvent>(&event)) addEvaluation(*evaluation);
    if (const auto* site = std::get_if<SiteEvent>(&event)) addSite(*site);
    if (std::holds_alternative<CheckpointEvent>(event)) ++m_checkpointChanges;
    if (const auto* status = std::get_if<StatusEvent>(&event)) {
        m_totalSteps = status->totalSteps;
        if (status->stepsPerEpoch > 0) m_steps->setStepsPerEpoch(static_cast<double>(status->stepsPerEpoch));
    }
    if (const auto* message = std::get_if<MessageEvent>(&event)) {
        m_log.push_back(message->text);
        if (++m_logLines > mostLogLines) m_log.pop_front();
    }
}

void History::catchUp(EventReader& reader) {
    for (bool more = true; more;) {
        const auto news = reader.poll(EventReader::handful);
        if (news.restarted) *this = {};
        for (const auto& event : news.events) add(event);
        more = news.more;
    }
}

Series& History::seriesFor(SeriesByName& group, const std::string& metric) {
    auto& series = group[metric];
    if (series) return *series;
    series = std::make_shared<Series>();
    series->timeline->setStepsPerEpoch(m_steps->stepsPerEpoch());
    if (std::ranges::count(m_metrics, metric) == 0) m_metrics.push_back(metric);
    return *series;
}

void History::addStep(const StepEvent& step) {
    if (step.step <= m_lastStep.step) return;
    const auto add = [&](const std::string& metric, double value) {
        auto& series = seriesFor(m_perStep, metric);
        series.timeline = m_steps;
        while (series.values.size() < m_steps->size()) series.values.add(NAN);
        if (series.values.size() == m_steps->size()) series.values.add(value);  // a damaged line may name it twice
    };
    add("loss", step.loss);
    for (const auto& [metric, value] : step.metrics) add(metric, value);
    add("lr", step.learningRate);
    add("grad_norm", step.gradientNorm);
    m_steps->add(static_cast<double>(step.step), step.seconds);
    m_lastStep = step;
}

void History::addSite(const SiteEvent& event) {
    auto& site = m_sites[event.site];
    site.latest = event;
    if (event.state == "uploaded") site.examples = event.examples;
    for (const auto& [metric, value] : event.metrics) {
        auto& series = site.series[metric];
        if (!series) series = std::make_shared<Series>();
        const auto round = static_cast<double>(event.round);
        if (series->timeline->firstFrom(Axis::Step, round) < series->timeline->size()) continue;  // a repeated upload
        series->timeline->add(round, m_lastStep.seconds);
        series->values.add(value);
    }
}

void History::addEvaluation(const EvalEvent& evaluation) {
    if (!evaluation.samples.empty()) m_samples.push_back(evaluation);
    if (evaluation.isTest) {
        m_testResults = evaluation.metrics;
        return;
    }
    // Plot an evaluation at the time of its step, not at the time that scoring ended.
    const double seconds = evaluation.step == m_lastStep.step ? m_lastStep.seconds : evaluation.seconds;
    for (const auto& [name, value] : evaluation.metrics) {
        auto& series =
            name.starts_with("valid_") ? seriesFor(m_validation, name.substr(6)) : seriesFor(m_perEpoch, name);
        series.timeline->add(static_cast<double>(evaluation.step), seconds);
        series.values.add(value);
    }
}

std::shared_ptr<const Series> History::training(const std::string& metric) const {
    return seriesIn(isPerStep(metric) ? m_perStep : m_perEpoch, metric);
}

std::shared_ptr<const Series> History::validation(const std::string& metric) const {
    return seriesIn(m_validation, metric);
}

double History::end(Axis axis) const {
    if (axis == Axis::Seconds) return m_steps->size() == 0 ? 0 : m_steps->at(axis, m_steps->size() - 1);
    const auto steps = static_cast<double>(std::max(m_totalSteps, m_lastStep.step));
    return axis == Axis::Step ? steps : steps / m_steps->stepsPerEpoch();
}

}

#include "ui/pages/data/label_queue.h"

#include "ui/services/freed_in_background.h"

namespace trainyard::ui {

LabelQueue::LabelQueue() {
    connect(&m_background, &Background::progressed, this, [this](const Progress& progress) {
        if (m_isStarting) emit progressed(progress);
    });
    connect(&m_background, &Background::failed, this, [this](const Problem& problem) {
        stop();
        emit failed(problem);
    });
}

void LabelQueue::start(const LabelRequest& request) {
    stop();
    m_isStarting = true;
    m_background.run(
        [request](const Watcher& watcher) {
            auto job = freedInBackground(std::make_shared<LabelJob>(request, watcher));
            auto offers = job->next({}, watcher);
            return std::pair(std::move(job), std::move(offers));
        },
        [this](const auto& result) {
            m_isStarting = false;
            m_job = result.first;
            m_file = m_job->file();
            m_labels = m_job->session().labels();
            m_rowsAtStart = m_job->session().rowsLeft();
            m_upcoming.assign(result.second.begin(), result.second.end());
            emit started(m_job->warnings());
            emit currentChanged();
        });
}

void LabelQueue::stop() {
    m_background.cancel();
    m_isStarting = false;
    m_isRefitting = false;
    m_job.reset();
    m_file.reset();
    m_upcoming.clear();
    m_answers.clear();
    m_skipped.clear();
    m_everAnswered.clear();
    m_closed.clear();
    m_unlearnt.clear();
}

void LabelQueue::answer(const Strings& labels) {
    const auto row = m_upcoming.at(0);
    m_answers.push_back({row, labels});
    m_everAnswered[row.texts] = row;
    m_skipped.clear();
    close({LabelStep::Kind::Answer, row.row, labels});
    moveOn();
}

void LabelQueue::skip() {
    m_skipped.push_back(m_upcoming.at(0));
    close({LabelStep::Kind::Skip, m_skipped.back().row});
    moveOn();
}

bool LabelQueue::unskip() {
    if (m_skipped.empty()) return false;
    reopen(m_skipped.back());
    m_skipped.pop_back();
    moveOn();
    return true;
}

bool LabelQueue::setAnswers(const std::vector<LabelledRow>& rows) {
    if (!std::ranges::all_of(rows, [this](const LabelledRow& row) { return m_everAnswered.contains(row.texts); }))
        return false;
    const auto isSame = [](const LabelledRow& row, const Answer& answer) {
        return row.texts == answer.row.texts && row.labels == answer.labels;
    };
    const auto kept = static_cast<std::size_t>(std::ranges::mismatch(rows, m_answers, isSame).in1 - rows.begin());
    if (kept == rows.size() && kept == m_answers.size()) return true;
    for (; m_answers.size() > kept; m_answers.pop_back()) reopen(m_answers.back().row);
    for (auto next = kept; next < rows.size(); ++next) {
        m_answers.push_back({m_everAnswered.at(rows[next].texts), rows[next].labels});
        close({LabelStep::Kind::Answer, m_answers.back().row.row, rows[next].labels});
    }
    m_skipped.clear();
    moveOn();
    return true;
}

std::vector<LabelledRow> LabelQueue::labelledRows() const {
    std::vector<LabelledRow> rows;
    rows.reserve(m_answers.size());
    for (const auto& answer : m_answers) rows.push_back({answer.row.texts, answer.labels});
    return rows;
}

Strings LabelQueue::labelNames() const {
    auto names = m_labels.names;
    std::set<std::string> seen(names.begin(), names.end());
    for (const auto& answer : m_answers)
        for (const auto& name : answer.labels)
            if (seen.insert(name).second) names.push_back(name);
    return names;
}

void LabelQueue::close(const LabelStep& step) {
    m_closed.insert(step.row);
    std::erase_if(m_upcoming, [&](const OfferedRow& row) { return row.row == step.row; });
    m_unlearnt.push_back(step);
}

void LabelQueue::reopen(const OfferedRow& row) {
    m_closed.erase(row.row);
    m_upcoming.push_front(row);
    m_unlearnt.push_back({LabelStep::Kind::Reopen, row.row});
}

void LabelQueue::moveOn() {
    refit();
    emit currentChanged();
}

// Steps that come during a refit wait for the next, so refits never pile up behind quick keys.
void LabelQueue::refit() {
    if (m_isRefitting || m_unlearnt.empty()) return;
    m_isRefitting = true;
    m_background.run([job = m_job, steps = std::exchange(m_unlearnt, {})](
                         const Watcher& watcher) { return job->next(steps, watcher); },
                     [this](const std::vector<OfferedRow>& offers) {
                         m_isRefitting = false;
                         takeOffers(offers);
                         refit();
                     });
}

void LabelQueue::takeOffers(const std::vector<OfferedRow>& offers) {
    const bool wasWaiting = m_upcoming.empty();
    if (!wasWaiting) m_upcoming.resize(1);
    for (const auto& offer : offers)
        if (!m_closed.contains(offer.row) && (m_upcoming.empty() || offer.row != m_upcoming.front().row))
            m_upcoming.push_back(offer);
    if (wasWaiting) emit currentChanged();
}

}

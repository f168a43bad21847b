#include "ui/run/run_follower.h"

namespace trainyard::ui {
namespace {

using namespace std::chrono_literals;

// On a small machine each redraw is taken from the trainer, so only a run's first moments are followed closely.
constexpr int closePolls = 20;
constexpr int pollsBetweenIdleRuns = 4;

}

struct RunFollower::News {
    std::shared_ptr<EventReader> reader;
    std::shared_ptr<History> wholeHistory;  // if it had to be read from the start
    std::vector<Event> events;
    RunSummary summary;
    Checkpoints checkpoints;
    std::optional<Problem> problem;
};

RunFollower::RunFollower() {
    m_timer.setSingleShot(true);
    connect(&m_timer, &QTimer::timeout, this, &RunFollower::poll);
}

void RunFollower::follow(const std::vector<std::filesystem::path>& runs) {
    auto before = std::exchange(m_followed, {});
    for (const auto& run : runs) {
        const auto known = std::ranges::find(before, run, &Followed::folder);
        m_followed.push_back(known == before.end() || known->broken ? Followed{run, std::make_shared<EventReader>(run)}
                                                                    : *known);
    }
    m_polls = 0;
    refresh();
    emit changed();
}

void RunFollower::setActive(bool active) {
    m_active = active;
    refresh();
}

void RunFollower::refresh() {
    m_lookAtAll = true;
    poll();
}

std::vector<PlottedRun> RunFollower::runs() const {
    std::vector<PlottedRun> runs;
    for (const auto& followed : m_followed)
        if (followed.history) runs.push_back(followed.run);
    return runs;
}

RunFollower::News RunFollower::look(const std::filesystem::path& folder, const std::shared_ptr<EventReader>& reader,
                                    bool first) {
    News news{reader};
    try {
        news.summary = summarizeRun(folder);  // before the events, so that a run seen as ended has all of them
        news.checkpoints = listCheckpoints(folder);
        auto added = reader->poll(EventReader::handful);
        if (!first && !added.restarted && !added.more) {
            news.events = std::move(added.events);
            return news;
        }
        *reader = EventReader(folder);
        news.wholeHistory = std::make_shared<History>();
        news.wholeHistory->catchUp(*reader);
    } catch (const std::exception& error) {
        news.problem = problemOf(error);
    }
    return news;
}

void RunFollower::poll() {
    if (!m_active || m_background.busy()) return;
    const bool all = std::exchange(m_lookAtAll, false) || ++m_polls % pollsBetweenIdleRuns == 0;
    std::vector<std::function<News()>> looks;
    for (const auto& each : m_followed)
        if (!each.broken && (all || !each.history || each.run.summary.info.status == RunStatus::Running))
            looks.emplace_back([folder = each.folder, reader = each.reader, first = !each.history] {
                return look(folder, reader, first);
            });
    m_background.run(
        [looks](const Watcher& watcher) {
            std::vector<News> found;
            for (const auto& look : looks) {
                watcher.report({});
                found.push_back(look());
            }
            return found;
        },
        [this](const std::vector<News>& found) {
            bool differs = false;
            for (const auto& news : found) differs = take(news) || differs;
            m_timer.start(m_lookAtAll ? 0ms : m_polls < closePolls ? 250ms : 1000ms);
            if (differs) emit changed();
        });
}

bool RunFollower::take(const News& news) {
    const auto followed = std::ranges::find(m_followed, news.reader, &Followed::reader);
    if (followed == m_followed.end()) return false;
    if (news.problem) {
        *followed = {.folder = followed->folder, .broken = true};
        emit failed(*news.problem);
        return true;
    }
    if (news.wholeHistory) followed->history = news.wholeHistory;
    for (const auto& event : news.events) followed->history->add(event);
    const auto before = std::exchange(followed->run, {news.summary, followed->history, news.checkpoints});
    return news.wholeHistory || !news.events.empty() || before.summary.info.status != news.summary.info.status ||
           before.summary.notes != news.summary.notes || !sameCheckpoints(before.checkpoints, news.checkpoints);
}

}

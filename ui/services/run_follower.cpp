#include "ui/services/run_follower.h"

namespace trainyard::ui {
namespace {

using namespace std::chrono_literals;

// Redraws take processor time from the trainer, so only the first polls are frequent.
constexpr int frequentPolls = 20;
constexpr int pollsBetweenIdleRuns = 4;

}

struct RunFollower::Update {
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
    m_pollsAll = true;
    poll();
}

std::vector<PlottedRun> RunFollower::runs() const {
    std::vector<PlottedRun> runs;
    for (const auto& followed : m_followed)
        if (followed.history) runs.push_back(followed.run);
    return runs;
}

RunFollower::Update RunFollower::readUpdate(const std::filesystem::path& folder,
                                            const std::shared_ptr<EventReader>& reader, bool first) {
    Update update{reader};
    try {
        update.summary = summarizeRun(folder);  // before the events, so that a run seen as ended has all of them
        update.checkpoints = listCheckpoints(folder);
        auto added = reader->poll(EventReader::handful);
        if (!first && !added.restarted && !added.more) {
            update.events = std::move(added.events);
            return update;
        }
        *reader = EventReader(folder);
        update.wholeHistory = std::make_shared<History>();
        update.wholeHistory->catchUp(*reader);
    } catch (const std::exception& error) {
        update.problem = problemOf(error);
    }
    return update;
}

void RunFollower::poll() {
    if (!m_active || m_background.busy()) return;
    const bool all = std::exchange(m_pollsAll, false) || ++m_polls % pollsBetweenIdleRuns == 0;
    std::vector<std::function<Update()>> readers;
    for (const auto& each : m_followed)
        if (!each.broken && (all || !each.history || each.run.summary.info.status == RunStatus::Running))
            readers.emplace_back([folder = each.folder, reader = each.reader, first = !each.history] {
                return readUpdate(folder, reader, first);
            });
    m_background.run(
        [readers](const Watcher& watcher) {
            std::vector<Update> found;
            for (const auto& read : readers) {
                watcher.report({});
                found.push_back(read());
            }
            return found;
        },
        [this](const std::vector<Update>& found) {
            bool differs = false;
            for (const auto& update : found) differs = take(update) || differs;
            m_timer.start(m_pollsAll ? 0ms : m_polls < frequentPolls ? 250ms : 1000ms);
            if (differs) emit changed();
        });
}

bool RunFollower::take(const Update& update) {
    const auto followed = std::ranges::find(m_followed, update.reader, &Followed::reader);
    if (followed == m_followed.end()) return false;
    if (update.problem) {
        *followed = {.folder = followed->folder, .broken = true};
        emit failed(*update.problem);
        return true;
    }
    if (update.wholeHistory) followed->history = update.wholeHistory;
    for (const auto& event : update.events) followed->history->add(event);
    const auto before = std::exchange(followed->run, {update.summary, followed->history, update.checkpoints});
    return update.wholeHistory || !update.events.empty() || before.summary.info.status != update.summary.info.status ||
           before.summary.notes != update.summary.notes || !sameCheckpoints(before.checkpoints, update.checkpoints);
}

}

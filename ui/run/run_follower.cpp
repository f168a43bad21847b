#include "ui/run/run_follower.h"

namespace trainyard::ui {

RunFollower::RunFollower(QObject* parent) : QObject(parent) {
    m_timer.setSingleShot(true);
    m_timer.setInterval(std::chrono::milliseconds(500));
    connect(&m_timer, &QTimer::timeout, this, &RunFollower::poll);
    connect(&m_background, &Background::failed, this, &RunFollower::failed);
}

void RunFollower::follow(const std::filesystem::path& run) {
    stop();
    m_run = run;
    m_reader = std::make_shared<EventReader>(run);
    m_status.reset();
    poll();
}

void RunFollower::stop() {
    m_timer.stop();
    m_background.cancel();
}

void RunFollower::poll() {
    m_background.run(
        [run = m_run, reader = m_reader](const Watcher&) {
            auto news = reader->poll();
            return std::pair(std::move(news), readRunInfo(run));
        },
        [this](const std::pair<EventReader::News, RunInfo>& answer) {
            const auto& [news, info] = answer;
            if (!m_status || news.restarted) emit restarted();
            if (!news.events.empty()) emit eventsReady(news.events);
            // Only run.json, with its lock, can tell that a run has died.
            if (std::exchange(m_status, info.status) != info.status || !news.events.empty()) emit infoChanged(info);
            m_timer.start();
        });
}

}

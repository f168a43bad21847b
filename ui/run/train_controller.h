#pragma once

#include "core/train/session.h"

#include <QThread>

#include <mutex>

namespace trainyard::ui {

// Runs core's trainer on a QThread, and hands its events to the GUI thread in bunches.
class TrainController : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;
    // Stops any run, and waits for it to save.
    ~TrainController() override;

    void train(const NewRun& request);
    void resume(const ResumedRun& request);
    void stop() { m_stop.request_stop(); }
    bool running() const { return m_thread != nullptr; }
    bool stopping() const { return m_stop.stop_requested(); }

signals:
    void eventsReady(const std::vector<trainyard::Event>& events);
    void progressed(const trainyard::Progress& progress);
    void failed(const trainyard::Problem& problem);
    void runningChanged(bool running);

protected:
    void timerEvent(QTimerEvent* event) override;

private:
    // Filled by the worker and emptied on a timer, so that many arrivals cost one redraw.
    struct Inbox {
        std::vector<Event> events;
        std::optional<Progress> progress;
        std::optional<Problem> failure;
    };

    void start(std::function<void(const RunHooks&)> job);
    void work(const std::function<void(const RunHooks&)>& job, std::stop_token stop);
    void deliver();

    std::unique_ptr<QThread> m_thread;
    std::stop_source m_stop;
    std::mutex m_mutex;
    Inbox m_inbox;
};

}

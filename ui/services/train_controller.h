#pragma once

#include "core/session/session.h"

#include <QThread>

#include <mutex>

namespace trainyard::ui {

// Runs core's trainer on a QThread, one job at a time. The curves come from the run's folder, not from here.
class TrainController : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;
    // Stops any run, and waits for it to save.
    ~TrainController() override;

    void train(const NewRun& request);
    void resume(const ResumedRun& request);
    // Trains a workspace's queue: now, or after the current job unless that is stopped.
    void workThrough(const std::filesystem::path& workspace);
    void stop();
    void setPaused(bool paused);
    void saveNow();

    bool running() const { return m_thread != nullptr; }
    bool worksOnQueue() const { return running() && m_onQueue; }
    bool stopping() const { return running() && m_stop.stop_requested(); }
    bool paused() const { return running() && m_control->paused(); }
    // The run being trained. Empty while one is being prepared.
    const std::filesystem::path& run() const { return m_run; }

signals:
    // Emitted for a run that is not from the queue. `run` is empty for a new one.
    void preparing(const std::filesystem::path& run);
    void began(const std::filesystem::path& run);
    // The state that the accessors give, or the queue, has changed.
    void changed();
    void progressed(const trainyard::Progress& progress);
    void stepped(const trainyard::StepEvent& step, qint64 totalSteps);
    void warned(const QString& text);
    void failed(const trainyard::Problem& problem);

protected:
    void timerEvent(QTimerEvent* event) override;

private:
    // Filled by the worker and emptied on a timer, so that many arrivals cost one redraw.
    struct PendingEvents {
        std::vector<StatusEvent> statuses;
        std::optional<StepEvent> step;
        std::optional<Progress> progress;
        Strings warnings;
        std::optional<Problem> failure;
    };

    void start(std::function<void(const RunHooks&)> job, bool onQueue);
    void work(const std::function<void(const RunHooks&)>& job, RunHooks hooks);
    void post(const std::function<void(PendingEvents&)>& change);
    void deliver();
    void finish();

    std::unique_ptr<QThread> m_thread;
    std::stop_source m_stop;
    std::shared_ptr<RunControl> m_control = std::make_shared<RunControl>();
    std::filesystem::path m_run;
    std::filesystem::path m_nextQueue;
    std::int64_t m_totalSteps = 0;
    bool m_onQueue = false;
    int m_timer = 0;
    std::mutex m_mutex;
    PendingEvents m_pending;
};

}

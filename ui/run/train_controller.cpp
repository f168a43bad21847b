#include "ui/run/train_controller.h"

namespace trainyard::ui {

TrainController::~TrainController() {
    stop();
    if (m_thread) m_thread->wait();
}

void TrainController::train(const NewRun& request) {
    start([request](const RunHooks& hooks) { trainyard::train(request, hooks); });
}

void TrainController::resume(const ResumedRun& request) {
    start([request](const RunHooks& hooks) { trainyard::resume(request, hooks); });
}

void TrainController::start(std::function<void(const RunHooks&)> job) {
    if (running()) return;
    m_stop = {};
    m_thread.reset(QThread::create([this, job = std::move(job), stop = m_stop.get_token()] { work(job, stop); }));
    m_thread->setObjectName("trainer");
    const int timer = startTimer(std::chrono::milliseconds(200));
    connect(m_thread.get(), &QThread::finished, this, [this, timer] {
        killTimer(timer);
        m_thread->wait();
        deliver();
        m_thread.reset();
        emit runningChanged(false);
    });
    m_thread->start();
    emit runningChanged(true);
}

void TrainController::work(const std::function<void(const RunHooks&)>& job, std::stop_token stop) {
    const auto onProgress = [this](const Progress& progress) {
        const std::scoped_lock lock(m_mutex);
        m_inbox.progress = progress;
    };
    const auto onEvent = [this](const Event& event) {
        const std::scoped_lock lock(m_mutex);
        m_inbox.events.push_back(event);
        m_inbox.progress.reset();
    };
    try {
        job({.watcher = {std::move(stop), onProgress}, .onEvent = onEvent});
    } catch (const Stopped&) {
        onEvent(MessageEvent{.text = "Stopped before training began"});
    } catch (const std::exception& error) {
        const std::scoped_lock lock(m_mutex);
        m_inbox.failure = problemOf(error);
    }
}

void TrainController::timerEvent(QTimerEvent* /*event*/) { deliver(); }

void TrainController::deliver() {
    const auto inbox = [this] {
        const std::scoped_lock lock(m_mutex);
        return std::exchange(m_inbox, {});
    }();
    if (!inbox.events.empty()) emit eventsReady(inbox.events);
    if (inbox.progress) emit progressed(*inbox.progress);
    if (inbox.failure) emit failed(*inbox.failure);
}

}

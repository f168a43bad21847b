#include "ui/services/train_controller.h"

#include "core/sweep/queue.h"
#include "ui/common/text.h"

namespace trainyard::ui {

TrainController::~TrainController() {
    m_stop.request_stop();
    if (m_thread) m_thread->wait();
}

void TrainController::train(const NewRun& request) {
    if (running()) return;
    emit preparing({});
    start([request](const RunHooks& hooks) { trainyard::train(request, hooks); }, false);
}

void TrainController::resume(const ResumedRun& request) {
    if (running()) return;
    emit preparing(request.folder);
    start([request](const RunHooks& hooks) { trainyard::resume(request, hooks); }, false);
}

void TrainController::workThrough(const std::filesystem::path& workspace) {
    if (running()) {
        m_nextQueue = workspace;
        return;
    }
    const auto onEnd = [this](const QueuedRun& entry) {
        if (!entry.error.empty())
            post([&](PendingEvents& pending) { pending.warnings.push_back(entry.name + ": " + entry.error); });
    };
    start([workspace, onEnd](const RunHooks& hooks) { RunQueue(workspace).work(hooks, onEnd); }, true);
}

void TrainController::stop() {
    m_stop.request_stop();
    emit changed();
}

void TrainController::setPaused(bool paused) {
    m_control->setPaused(paused);
    emit changed();
}

void TrainController::saveNow() { m_control->saveNow(); }

void TrainController::start(std::function<void(const RunHooks&)> job, bool onQueue) {
    m_stop = {};
    m_control = std::make_shared<RunControl>();
    m_onQueue = onQueue;
    const RunHooks hooks{.watcher = {.stop = m_stop.get_token()}, .control = m_control};
    m_thread.reset(QThread::create([this, job = std::move(job), hooks] { work(job, hooks); }));
    m_thread->setObjectName("trainer");
    m_timer = startTimer(std::chrono::milliseconds(250));
    connect(m_thread.get(), &QThread::finished, this, &TrainController::finish);
    m_thread->start();
    emit changed();
}

void TrainController::post(const std::function<void(PendingEvents&)>& change) {
    const std::scoped_lock lock(m_mutex);
    change(m_pending);
}

void TrainController::work(const std::function<void(const RunHooks&)>& job, RunHooks hooks) {
    hooks.watcher.onProgress = [this](const Progress& progress) {
        post([&](PendingEvents& pending) { pending.progress = progress; });
    };
    hooks.onEvent = [this](const Event& event) {
        post([&](PendingEvents& pending) {
            pending.progress.reset();
            if (const auto* step = std::get_if<StepEvent>(&event)) pending.step = *step;
            if (const auto* status = std::get_if<StatusEvent>(&event)) pending.statuses.push_back(*status);
            if (const auto* message = std::get_if<MessageEvent>(&event); message && message->isWarning)
                pending.warnings.push_back(message->text);
        });
    };
    try {
        job(hooks);
    } catch (const Stopped&) {
        return;  // before training began, so there is nothing to save or to tell
    } catch (const std::exception& error) {
        post([&](PendingEvents& pending) { pending.failure = problemOf(error); });
    }
}

void TrainController::timerEvent(QTimerEvent* /*event*/) { deliver(); }

void TrainController::deliver() {
    PendingEvents pending;
    post([&](PendingEvents& filled) { pending = std::exchange(filled, {}); });
    for (const auto& status : pending.statuses) {
        m_run = status.status == RunStatus::Running ? status.folder : "";
        m_totalSteps = status.totalSteps;
        if (!m_run.empty()) emit began(m_run);
        emit changed();
    }
    for (const auto& warning : pending.warnings) emit warned(toQt(warning));
    if (pending.step && !m_run.empty()) emit stepped(*pending.step, m_totalSteps);
    if (pending.progress) emit progressed(*pending.progress);
    if (pending.failure) emit failed(*pending.failure);
}

void TrainController::finish() {
    killTimer(m_timer);
    m_thread->wait();
    deliver();
    m_thread.reset();
    m_run.clear();
    const auto next = std::exchange(m_nextQueue, {});
    if (next.empty() || m_stop.stop_requested())
        emit changed();
    else
        workThrough(next);
}

}

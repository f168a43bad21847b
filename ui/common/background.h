#pragma once

#include "core/base/watcher.h"

#include <QObject>
#include <QThreadPool>

namespace trainyard::ui {

// Keeps file and model work off the GUI thread. Jobs run in order, all on the same thread.
class Background : public QObject {
    Q_OBJECT

public:
    explicit Background(QObject* parent = nullptr);
    ~Background() override;

    // Calls `work` with a Watcher, then `done` with its result on the GUI thread. If it throws, emits failed.
    template <typename Work, typename Done>
    void run(Work work, Done done) {
        start([work, done](const Watcher& watcher) { return [done, result = work(watcher)] { done(result); }; });
    }
    // Stops the jobs so far where they allow it, and drops their answers.
    void cancel();
    bool busy() const { return m_pending > 0; }

signals:
    void failed(const trainyard::Problem& problem);

private:
    void start(std::function<std::function<void()>(const Watcher&)> job);

    QThreadPool m_pool;
    std::stop_source m_stop;
    int m_pending = 0;
};

}

#include "ui/common/background.h"

namespace trainyard::ui {

Background::Background(QObject* parent) : QObject(parent) {
    m_pool.setMaxThreadCount(1);
    m_pool.setExpiryTimeout(-1);
}

Background::~Background() {
    m_stop.request_stop();
    m_pool.waitForDone();
}

void Background::cancel() { std::exchange(m_stop, {}).request_stop(); }

void Background::start(std::function<std::function<void()>(const Watcher&)> job) {
    ++m_pending;
    m_pool.start([this, job = std::move(job), stop = m_stop.get_token()] {
        std::function<void()> answer;
        try {
            answer = job({.stop = stop});
        } catch (const std::exception& error) {
            answer = [this, problem = problemOf(error)] { emit failed(problem); };
        }
        QMetaObject::invokeMethod(this, [this, answer, stop] {
            --m_pending;
            if (!stop.stop_requested()) answer();
        });
    });
}

}

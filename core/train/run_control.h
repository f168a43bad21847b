#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <utility>

namespace trainyard {

// Steers a run from another thread. The run acts on it after the batch in hand.
class RunControl {
public:
    void setPaused(bool paused) {
        const std::scoped_lock lock(m_mutex);
        m_paused = paused;
        m_changed.notify_all();
    }

    // Asks for a resumable checkpoint that rotation leaves alone.
    void saveNow() {
        const std::scoped_lock lock(m_mutex);
        m_saveWanted = true;
        m_changed.notify_all();
    }

    bool paused() const {
        const std::scoped_lock lock(m_mutex);
        return m_paused;
    }

    // For a process that passes orders on.
    bool takeSaveOrder() {
        const std::scoped_lock lock(m_mutex);
        return std::exchange(m_saveWanted, false);
    }

    // For the run: waits while it is paused. True if a save is wanted, which may be in the middle of a pause.
    bool awaitOrders(const std::stop_token& stop) {
        std::unique_lock lock(m_mutex);
        m_changed.wait(lock, stop, [this] { return !m_paused || m_saveWanted; });
        return std::exchange(m_saveWanted, false);
    }

private:
    mutable std::mutex m_mutex;
    std::condition_variable_any m_changed;
    bool m_paused = false;
    bool m_saveWanted = false;
};

}

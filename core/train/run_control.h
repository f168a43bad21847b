#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <utility>

namespace trainyard {

// Pauses a run or requests a save from another thread. The run responds after its current batch.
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

    bool hasOrders() const {
        const std::scoped_lock lock(m_mutex);
        return m_paused || m_saveWanted;
    }

    // Returns and clears the save request, for a process that forwards it to the one that trains.
    bool takeSaveOrder() {
        const std::scoped_lock lock(m_mutex);
        return std::exchange(m_saveWanted, false);
    }

    // Called by the run. Blocks while it is paused, and returns true if a save is requested, even during a pause.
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

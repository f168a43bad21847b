#pragma once

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

#include <memory>

namespace trainyard::ui {

// Wraps work that is handed to another thread through Qt. Qt orders the two with locks that the thread sanitizer cannot
// see, so this tells it. In other builds it does nothing.
template <typename Work>
auto onOtherThread(Work work) {
#ifdef __SANITIZE_THREAD__
    auto* held = new Work(std::move(work));
    __tsan_release(held);
    return [held]() __attribute__((no_sanitize("thread"))) {  // Qt copies it after the release
        __tsan_acquire(held);
        (*std::unique_ptr<Work>(held))();
    };
#else
    return work;
#endif
}

}

#pragma once

#include "ui/services/thread_annotations.h"

#include <QThreadPool>

#include <memory>

namespace trainyard::ui {

// The same pointer, whose last copy lets go of the value on another thread. Freeing a million rows would stall the
// window.
template <typename Value>
std::shared_ptr<Value> freedInBackground(std::shared_ptr<Value> value) {
    if (!value) return value;
    auto* held = new std::shared_ptr<Value>(std::move(value));
    return {held->get(), [held](Value*) {
                if (auto* pool = QThreadPool::globalInstance())
                    pool->start(onOtherThread([held] { delete held; }));
                else
                    delete held;
            }};
}

}

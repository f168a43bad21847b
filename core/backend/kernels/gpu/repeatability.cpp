#include "core/backend/kernels/gpu/repeatability.h"

#include <ATen/Context.h>

namespace trainyard::backend {
namespace {

std::mutex& sharedStateMutex() {
    static std::mutex mutex;
    return mutex;
}

}

SeededGenerator::SeededGenerator(c10::Device device, Dropout dropout) : m_lock(sharedStateMutex()) {
    if (!dropout.active()) return;
    auto generator = at::globalContext().defaultGenerator(device);
    const std::scoped_lock lock(generator.mutex());
    generator.set_current_seed(mixKey(dropout.salt, dropout.offset));
}

DeterministicAlgorithms::DeterministicAlgorithms()
    : m_lock(sharedStateMutex()), m_wasOn(at::globalContext().deterministicAlgorithms()),
      m_onlyWarned(at::globalContext().deterministicAlgorithmsWarnOnly()),
      m_filledMemory(at::globalContext().deterministicFillUninitializedMemory()) {
    at::globalContext().setDeterministicFillUninitializedMemory(false);  // or each new tensor would be filled with NaN
    at::globalContext().setDeterministicAlgorithms(true, /*warn_only=*/false);
}

DeterministicAlgorithms::~DeterministicAlgorithms() {
    at::globalContext().setDeterministicAlgorithms(m_wasOn, m_onlyWarned);
    at::globalContext().setDeterministicFillUninitializedMemory(m_filledMemory);
}

}

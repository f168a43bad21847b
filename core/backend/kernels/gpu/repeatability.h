#pragma once

#include "core/backend/kernels/dropout.h"

#include <c10/core/Device.h>

#include <mutex>

// LibTorch takes its random numbers and its choice of algorithms from state that the whole process shares. Each of
// these sets that state for the one operation that is called while it lives.
namespace trainyard::backend {

// Seeds the device's generator from a dropout site. An operation on a tensor of the same shape and type then drops the
// same elements, so no mask is kept for the backward pass, and no generator state for a resume.
class SeededGenerator {
public:
    SeededGenerator(c10::Device device, Dropout dropout);

private:
    std::unique_lock<std::mutex> m_lock;
};

// Makes the operation add its terms in the same order in every run.
class DeterministicAlgorithms {
public:
    DeterministicAlgorithms();
    DeterministicAlgorithms(const DeterministicAlgorithms&) = delete;
    DeterministicAlgorithms& operator=(const DeterministicAlgorithms&) = delete;
    ~DeterministicAlgorithms();

private:
    std::unique_lock<std::mutex> m_lock;
    bool m_wasOn;
    bool m_onlyWarned;
    bool m_filledMemory;
};

}

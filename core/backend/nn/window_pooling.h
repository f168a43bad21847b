#pragma once

#include "core/backend/kernels/batch_tensors.h"

namespace trainyard::backend {

// Which windows belong to which text. Without windows, both are undefined.
struct TextWindows {
    // `firstWindows` has the number of each text's first window, and then the number of windows. It may be empty.
    void stage(const std::vector<std::int64_t>& firstWindows, Upload& upload);

    at::Tensor counts;  // of each text's windows
    at::Tensor texts;   // the text of each window
};

// Turns a tensor with a row for each window into one with a row for each text, column by column. Without windows,
// tensors pass through as they are.
class WindowPooler {
public:
    WindowPooler(const TextWindows& windows, WindowPooling pooling)
        : m_pooling(pooling), m_counts(windows.counts), m_texts(windows.texts) {}
    // For tensors on the CPU.
    WindowPooler(const std::vector<std::int64_t>& firstWindows, WindowPooling pooling);

    at::Tensor forward(const at::Tensor& ofWindows);
    // The gradient by the input of the latest `forward`.
    at::Tensor backward(const at::Tensor& ofTexts) const;

private:
    WindowPooling m_pooling;
    at::Tensor m_counts;
    at::Tensor m_texts;
    at::Tensor m_winners;  // for Max, [texts, columns]: the window that gave each value
};

}

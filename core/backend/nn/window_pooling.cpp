#include "core/backend/nn/window_pooling.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/segment_reduce.h>

#include <numeric>

namespace trainyard::backend {
namespace {

TextWindows windowsOnCpu(const std::vector<std::int64_t>& firstWindows) {
    TextWindows windows;
    Upload upload(at::kCPU);
    windows.stage(firstWindows, upload);
    upload.send();
    return windows;
}

// Unlike adding into rows, this sums in a fixed order on a GPU too. To check the counts, it would wait for the GPU.
at::Tensor reducedByText(const at::Tensor& ofWindows, const char* reduction, const at::Tensor& counts) {
    return at::segment_reduce(ofWindows, reduction, counts, {}, {}, /*axis=*/0, /*unsafe=*/true);
}

}

void TextWindows::stage(const std::vector<std::int64_t>& firstWindows, Upload& upload) {
    if (firstWindows.size() < 2) return;
    std::vector<std::int64_t> sizes(firstWindows.size() - 1);
    std::adjacent_difference(firstWindows.begin() + 1, firstWindows.end(), sizes.begin());
    upload.add(sizes, counts);
    upload.add(rangeOfEach(firstWindows), texts);
}

WindowPooler::WindowPooler(const std::vector<std::int64_t>& firstWindows, WindowPooling pooling)
    : WindowPooler(windowsOnCpu(firstWindows), pooling) {}

at::Tensor WindowPooler::forward(const at::Tensor& ofWindows) {
    if (!m_texts.defined()) return ofWindows;
    if (m_pooling == WindowPooling::Mean) return reducedByText(ofWindows, "mean", m_counts);
    auto largest = reducedByText(ofWindows, "max", m_counts);
    // The first of the windows that tie wins.
    const auto windows = ofWindows.size(0);
    const auto candidates = at::arange(windows, m_texts.options())
                                .unsqueeze(1)
                                .masked_fill(ofWindows.lt(largest.index_select(0, m_texts)), windows);
    m_winners = m_texts.new_empty(largest.sizes())
                    .scatter_reduce_(0, m_texts.unsqueeze(1).expand_as(candidates), candidates, "amin", false);
    return largest;
}

at::Tensor WindowPooler::backward(const at::Tensor& ofTexts) const {
    if (!m_texts.defined()) return ofTexts;
    if (m_pooling == WindowPooling::Mean) return ofTexts.div(m_counts.unsqueeze(1)).index_select(0, m_texts);
    return ofTexts.new_zeros({m_texts.size(0), ofTexts.size(1)}).scatter_(0, m_winners, ofTexts);
}

}

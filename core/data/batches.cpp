#include "core/data/batches.h"

#include "core/base/platform.h"
#include "core/base/random.h"

#include <algorithm>
#include <future>
#include <numeric>

namespace trainyard {
namespace {

// `take` gets the results in the rows' order, on the calling thread.
template <typename Result, typename Take>
void encodeInParallel(const Examples& rows, const std::function<Result(const Example&)>& encode, const Watcher& watcher,
                      const Take& take) {
    constexpr std::size_t rowsPerTask = 2048;
    const auto encodeFrom = [&](std::size_t begin) {
        std::vector<Result> results;
        for (auto row = begin; row < std::min(rows.size(), begin + rowsPerTask); ++row)
            results.push_back(encode(rows[row]));
        return results;
    };
    // Counting the cores reads files, which would take longer than a server's request.
    const auto cores = rows.size() > rowsPerTask ? static_cast<std::size_t>(usableCores()) : 1;
    for (std::size_t next = 0, done = 0; next < rows.size();) {
        watcher.report({"Tokenizing", static_cast<std::int64_t>(done), std::ssize(rows)});
        std::vector<std::future<std::vector<Result>>> tasks;
        for (; tasks.size() < cores && next < rows.size(); next += rowsPerTask)
            tasks.push_back(std::async(tasks.empty() ? std::launch::deferred : std::launch::async, encodeFrom, next));
        for (auto& task : tasks)
            for (const auto& result : task.get()) take(result, rows[done++]);
    }
}

}

EncodedRows::EncodedRows(const Examples& rows, const Tokenizer& tokenizer, std::int64_t maxLength,
                         const Watcher& watcher)
    : EncodedRows(rows, [&](const Example& row) { return tokenizer.encode(row.text, row.pair, maxLength); }, watcher) {}

EncodedRows::EncodedRows(const Examples& rows, const std::function<Encoding(const Example&)>& encode,
                         const Watcher& watcher) {
    encodeInParallel(rows, encode, watcher,
                     [this](const Encoding& encoding, const Example& row) { append(encoding, row.labels); });
}

EncodedRows::EncodedRows(const Examples& rows, const std::function<std::vector<Encoding>(const Example&)>& encode,
                         WindowPooling pooling, const Watcher& watcher)
    : m_windowPooling(pooling) {
    encodeInParallel(rows, encode, watcher, [this](const std::vector<Encoding>& windows, const Example& row) {
        appendWindows(windows, row.labels);
    });
}

void EncodedRows::append(const Encoding& encoding, std::vector<int> labels) {
    appendWindows({&encoding, 1}, std::move(labels));
}

void EncodedRows::appendWindows(std::span<const Encoding> windows, std::vector<int> labels) {
    for (const auto& window : windows) {
        const auto start = tokenCount() - m_offsets.back();
        if (&window != windows.data()) m_laterWindows[size()].push_back({start, start + window.firstTypeLength});
        m_tokens.insert(m_tokens.end(), window.ids.begin(), window.ids.end());
    }
    m_offsets.push_back(tokenCount());
    m_firstTypeLengths.push_back(windows.front().firstTypeLength);
    m_labels.push_back(std::move(labels));
    m_rowsCut += std::ranges::any_of(windows, &Encoding::cut) ? 1 : 0;
}

std::span<const EncodedRows::Window> EncodedRows::laterWindowsOf(std::int64_t row) const {
    const auto found = m_laterWindows.find(row);
    if (found == m_laterWindows.end()) return {};
    return found->second;
}

std::int64_t EncodedRows::windowsOf(std::int64_t row) const { return 1 + std::ssize(laterWindowsOf(row)); }

std::int64_t EncodedRows::windowCount() const {
    auto count = size();
    for (const auto& [row, windows] : m_laterWindows) count += std::ssize(windows);
    return count;
}

Batch EncodedRows::batch(std::span<const std::int64_t> rows, std::int64_t labels) const {
    Batch batch{.targets = std::vector<float>(rows.size() * labels), .windowPooling = m_windowPooling};
    std::vector<std::int64_t> windowOffsets{0};
    for (const auto row : rows) {
        if (labels > 0)
            for (const int label : m_labels[row]) batch.targets[batch.rows() * labels + label] = 1;
        const auto first = std::ssize(batch.tokens);
        batch.tokens.insert(batch.tokens.end(), m_tokens.begin() + m_offsets[row],
                            m_tokens.begin() + m_offsets[row + 1]);
        batch.types.resize(first + m_firstTypeLengths[row], 0);
        for (const auto& window : laterWindowsOf(row)) {
            batch.types.resize(first + window.start, 1);
            batch.types.resize(first + window.firstTypeEnd, 0);
            windowOffsets.push_back(first + window.start);
        }
        batch.types.resize(batch.tokens.size(), 1);
        batch.offsets.push_back(std::ssize(batch.tokens));
        windowOffsets.push_back(batch.offsets.back());
    }
    if (windowOffsets.size() > batch.offsets.size()) batch.windowOffsets = std::move(windowOffsets);
    return batch;
}

void forEachStretch(const EncodedRows& rows, std::span<const std::int64_t> which, StretchLimit limit,
                    const Watcher& watcher, const std::string& task,
                    const std::function<void(std::span<const std::int64_t>)>& work) {
    const auto count = std::ssize(which);
    for (std::int64_t first = 0, end = 0; first < count; first = end) {
        watcher.report({task, first, count});
        for (std::int64_t tokens = 0; end < count && tokens < limit.tokens && end - first < limit.rows; ++end)
            tokens += rows.lengthOf(which[end]);
        work(which.subspan(first, end - first));
    }
}

std::vector<std::int64_t> rowOrder(std::int64_t rows, std::int64_t seed, std::int64_t epoch, bool shuffled) {
    std::vector<std::int64_t> order(rows);
    std::iota(order.begin(), order.end(), 0);
    if (shuffled) shuffle(order, randomKey(seed, RandomStream::BatchOrder, epoch));
    return order;
}

}

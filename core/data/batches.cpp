#include "core/data/batches.h"

#include "core/base/platform.h"
#include "core/base/random.h"

#include <future>
#include <numeric>

namespace trainyard {

EncodedRows::EncodedRows(const Examples& rows, const Tokenizer& tokenizer, std::int64_t maxLength,
                         const Watcher& watcher)
    : EncodedRows(rows, [&](const Example& row) { return tokenizer.encode(row.text, row.pair, maxLength); }, watcher) {}

EncodedRows::EncodedRows(const Examples& rows, const std::function<Encoding(const Example&)>& encode,
                         const Watcher& watcher) {
    constexpr std::size_t rowsPerTask = 2048;
    const auto encodeFrom = [&](std::size_t begin) {
        std::vector<Encoding> encodings;
        for (auto row = begin; row < std::min(rows.size(), begin + rowsPerTask); ++row)
            encodings.push_back(encode(rows[row]));
        return encodings;
    };
    const auto cores = static_cast<std::size_t>(usableCores());
    for (std::size_t next = 0; next < rows.size();) {
        watcher.report({"Tokenizing", size(), std::ssize(rows)});
        std::vector<std::future<std::vector<Encoding>>> tasks;
        for (; tasks.size() < cores && next < rows.size(); next += rowsPerTask)
            tasks.push_back(std::async(tasks.empty() ? std::launch::deferred : std::launch::async, encodeFrom, next));
        for (auto& task : tasks)
            for (const auto& encoding : task.get()) append(encoding, rows[m_labels.size()].labels);
    }
}

void EncodedRows::append(const Encoding& encoding, std::vector<int> labels) {
    m_tokens.insert(m_tokens.end(), encoding.ids.begin(), encoding.ids.end());
    m_offsets.push_back(tokenCount());
    m_firstTypeLengths.push_back(encoding.firstTypeLength);
    m_labels.push_back(std::move(labels));
    m_rowsCut += encoding.cut ? 1 : 0;
}

Batch EncodedRows::batch(std::span<const std::int64_t> rows, std::int64_t labels) const {
    Batch batch{.targets = std::vector<float>(rows.size() * labels)};
    for (const auto row : rows) {
        if (labels > 0)
            for (const int label : m_labels[row]) batch.targets[batch.rows() * labels + label] = 1;
        batch.tokens.insert(batch.tokens.end(), m_tokens.begin() + m_offsets[row],
                            m_tokens.begin() + m_offsets[row + 1]);
        batch.types.resize(batch.types.size() + m_firstTypeLengths[row], 0);
        batch.types.resize(batch.tokens.size(), 1);
        batch.offsets.push_back(std::ssize(batch.tokens));
    }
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

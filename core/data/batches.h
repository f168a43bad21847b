#pragma once

#include "core/backend/learner.h"
#include "core/base/watcher.h"
#include "core/data/examples.h"
#include "core/text/tokenizer.h"

#include <span>

namespace trainyard {

// The tokens and labels of a split, end to end.
class EncodedRows {
public:
    EncodedRows() = default;
    EncodedRows(const Examples& rows, const Tokenizer& tokenizer, std::int64_t maxLength, const Watcher& watcher = {});

    std::int64_t size() const { return std::ssize(m_labels); }
    std::int64_t tokenCount() const { return std::ssize(m_tokens); }
    std::int64_t rowsCut() const { return m_rowsCut; }
    std::int64_t lengthOf(std::int64_t row) const { return m_offsets[row + 1] - m_offsets[row]; }
    const std::vector<int>& labelsOf(std::int64_t row) const { return m_labels[row]; }

    // With `labels` 0 the batch has no targets.
    Batch batch(std::span<const std::int64_t> rows, std::int64_t labels) const;

private:
    std::vector<std::int32_t> m_tokens;
    std::vector<std::int64_t> m_offsets{0};
    std::vector<std::int32_t> m_firstTypeLengths;
    std::vector<std::vector<int>> m_labels;
    std::int64_t m_rowsCut = 0;
};

// The order of the rows in an epoch depends on nothing else, which is what lets a run resume anywhere.
std::vector<std::int64_t> rowOrder(std::int64_t rows, std::int64_t seed, std::int64_t epoch, bool shuffled);

}

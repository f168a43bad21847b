#pragma once

#include "core/base/json.h"
#include "core/data/batches.h"
#include "core/data/dataset.h"

// What is worth seeing in the data before training on it.
namespace trainyard {

// A row whose text, letter case and spacing aside, a training row has too.
struct DuplicateRow {
    enum class Kind { Repeat, Conflict, ValidationLeak, TestLeak };

    Kind kind = Kind::Repeat;  // a conflict is a repeat with other labels
    std::string text;
    std::int64_t line = 0;
    std::int64_t trainingLine = 0;
};

struct DataProfile {
    LabelSet labels;
    std::int64_t trainRows = 0;
    std::int64_t validRows = 0;
    std::int64_t testRows = 0;
    std::int64_t skippedRows = 0;  // with no text or no label
    std::vector<std::int64_t> trainCounts;
    std::vector<std::int64_t> validCounts;
    std::vector<DuplicateRow> twins;

    std::int64_t count(DuplicateRow::Kind kind) const;
};

DataProfile profileOf(const Dataset& dataset);

// The lengths of rows in tokens, before any is cut. For generation, of each row's longest source.
class TokenLengths {
public:
    TokenLengths() = default;
    TokenLengths(const Examples& rows, const Tokenizer& tokenizer, const Watcher& watcher);

    const std::vector<std::int64_t>& sorted() const { return m_sorted; }
    // The least length that this share of the rows fit in.
    std::int64_t covering(double share) const;
    std::int64_t rowsCutAt(std::int64_t maxLength) const;
    // Of all tokens.
    double shareCutAt(std::int64_t maxLength) const;

private:
    std::vector<std::int64_t> m_sorted;
};

Json toJson(const DataProfile& profile, const TokenLengths& lengths, std::int64_t maxLength);

}

#pragma once

#include "core/data/corrections.h"
#include "core/data/dataset.h"

#include <functional>

namespace trainyard {

enum class RowSplit { Train, Validation, Test };

// What a row's answer is. A row with any other, such as a text or spans, can only be dropped or confirmed.
enum class AnswerKind { Label, Labels, Number, Other };

// A data set as its files have it, split and with no correction applied. It never changes, so threads may share it.
// Its rows are numbered from 0: the training rows, then the validation rows, then the test rows.
// readFileRows in core/train/planned_data.h makes one from a configuration.
class FileRows {
public:
    // A row's annotation in a form that tells it from others.
    using AnnotationJson = std::function<Json(const Example&)>;

    explicit FileRows(Dataset uncorrected, std::filesystem::path correctionsFile = {}, AnnotationJson annotation = {});

    const Dataset& dataset() const { return m_dataset; }
    AnswerKind answerKind() const { return m_answerKind; }

    std::size_t size() const { return m_dataset.train.size() + m_dataset.valid.size() + m_dataset.test.size(); }
    // Its labels are positions in dataset().labels.
    const Example& at(std::size_t row) const;
    RowSplit split(std::size_t row) const;
    RowSource source(std::size_t row) const;
    RowKey key(std::size_t row) const;
    // The labels' names, the number or the targets.
    Strings answerOf(const Example& row) const;
    // What else it holds, such as a rejected answer, without letter case and spacing.
    std::string likenessOfAnnotation(const Example& row) const;
    // Ascending. Space around a text and the kind of line ends within it make no difference.
    std::vector<std::size_t> find(const RowKey& key) const;
    // How many rows of all splits have each label.
    const std::vector<std::int64_t>& labelCounts() const { return m_labelCounts; }

    // Where this data's corrections are, or would be. Empty if data.corrections is none.
    const std::filesystem::path& correctionsFile() const { return m_correctionsFile; }
    // Replaces that file atomically. With no corrections it is removed, unless the configuration names it.
    // Throws InputError, also if data.corrections is none.
    void save(const Corrections& corrections) const;

    // For a caller that is done with this and wants the rows without a copy.
    Dataset release() && { return std::move(m_dataset); }

private:
    std::string digestOf(const Example& row) const;
    bool hasAnswer(const Example& row, const Strings& answer) const;

    Dataset m_dataset;
    std::filesystem::path m_correctionsFile;
    AnnotationJson m_annotation;
    AnswerKind m_answerKind;
    std::vector<std::int64_t> m_labelCounts;
    std::vector<std::pair<std::uint64_t, std::size_t>> m_rowsByHash;  // of their texts; sorted
};

// A text as rows are compared by it: trimmed, and with no carriage returns.
std::string comparableText(std::string_view text);
Strings textsOfRow(const Example& row);
Strings comparableTextsOf(const Example& row);

}

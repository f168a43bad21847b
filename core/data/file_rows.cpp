#include "core/data/file_rows.h"

#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/numbers.h"

#include <algorithm>
#include <format>

namespace trainyard {
namespace {

AnswerKind answerKindOf(const Dataset& dataset) {
    const auto& rows = !dataset.train.empty() ? dataset.train : !dataset.valid.empty() ? dataset.valid : dataset.test;
    if (!rows.empty() && rows.front().annotation.as<double>()) return AnswerKind::Number;
    const bool holdsMore = !rows.empty() && (rows.front().annotation != Annotation() || !rows.front().targets.empty());
    if (holdsMore || dataset.labels.names.empty()) return AnswerKind::Other;
    return dataset.labels.multiLabel ? AnswerKind::Labels : AnswerKind::Label;
}

template <typename Texts>
std::uint64_t hashOfRowTexts(const Texts& texts) {
    std::uint64_t hash = 0;
    for (const auto& text : texts) hash = mixKey(hash, std::hash<std::string>()(comparableText(text)));
    return hash;
}

template <typename Texts>
bool areSameRowTexts(const Texts& texts, const Strings& others) {
    return std::ranges::equal(texts, others, [](std::string_view text, std::string_view other) {
        return text == other || comparableText(text) == comparableText(other);
    });
}

}

std::string comparableText(std::string_view text) {
    std::string plain(trimmed(text));
    std::erase(plain, '\r');
    return plain;
}

Strings textsOfRow(const Example& row) {
    const auto sources = row.sources();
    return {sources.begin(), sources.end()};
}

Strings comparableTextsOf(const Example& row) {
    auto texts = textsOfRow(row);
    for (auto& text : texts) text = comparableText(text);
    return texts;
}

FileRows::FileRows(Dataset uncorrected, std::filesystem::path correctionsFile, AnnotationJson annotation)
    : m_dataset(std::move(uncorrected)), m_correctionsFile(std::move(correctionsFile)),
      m_annotation(std::move(annotation)), m_answerKind(answerKindOf(m_dataset)),
      m_labelCounts(m_dataset.labels.names.size()) {
    m_rowsByHash.reserve(size());
    for (std::size_t row = 0; row < size(); ++row) {
        m_rowsByHash.emplace_back(hashOfRowTexts(at(row).sources()), row);
        for (const int label : at(row).labels) ++m_labelCounts[label];
    }
    std::ranges::sort(m_rowsByHash);
}

const Example& FileRows::at(std::size_t row) const {
    if (row < m_dataset.train.size()) return m_dataset.train[row];
    row -= m_dataset.train.size();
    return row < m_dataset.valid.size() ? m_dataset.valid[row] : m_dataset.test.at(row - m_dataset.valid.size());
}

RowSplit FileRows::split(std::size_t row) const {
    if (row < m_dataset.train.size()) return RowSplit::Train;
    return row < m_dataset.train.size() + m_dataset.valid.size() ? RowSplit::Validation : RowSplit::Test;
}

RowSource FileRows::source(std::size_t row) const {
    if (split(row) == RowSplit::Test) return RowSource::TestFile;
    const bool hasOwnFile = split(row) == RowSplit::Validation && !m_dataset.settings.valid.empty();
    return hasOwnFile ? RowSource::ValidationFile : RowSource::TrainingFile;
}

RowKey FileRows::key(std::size_t row) const {
    const auto& example = at(row);
    return {
        .texts = textsOfRow(example), .answer = answerOf(example), .digest = digestOf(example), .source = source(row)};
}

Strings FileRows::answerOf(const Example& row) const {
    if (m_answerKind == AnswerKind::Number) return {std::format("{}", *row.annotation.as<double>())};
    auto answer = row.targets;
    for (const int label : row.labels) answer.push_back(m_dataset.labels.names[label]);
    return answer;
}

std::string FileRows::likenessOfAnnotation(const Example& row) const {
    return m_annotation ? likenessOf({.text = jsonText(m_annotation(row), -1)}) : "";
}

std::vector<std::size_t> FileRows::find(const RowKey& key) const {
    std::vector<std::size_t> rows;
    const auto hashOf = [](const auto& entry) { return entry.first; };
    for (const auto& [hash, row] : std::ranges::equal_range(m_rowsByHash, hashOfRowTexts(key.texts), {}, hashOf)) {
        const auto& example = at(row);
        if (source(row) == key.source && (!key.answer || hasAnswer(example, *key.answer)) &&
            areSameRowTexts(example.sources(), key.texts) && (key.digest.empty() || key.digest == digestOf(example)))
            rows.push_back(row);
    }
    return rows;
}

void FileRows::save(const Corrections& corrections) const {
    if (m_correctionsFile.empty())
        throw InputError({.key = "data.corrections",
                          .cause = "data.corrections is none, so there is nowhere to keep a correction",
                          .remedy = "Leave it out, or name a file"});
    if (m_correctionsFile.filename() == runCorrectionsName &&
        std::filesystem::exists(m_correctionsFile.parent_path() / "run.json"))
        throw InputError({.file = m_correctionsFile,
                          .key = "data.corrections",
                          .cause = "These are a run's own corrections, which stay as they are",
                          .remedy = "Copy the file, and name the copy in data.corrections"});
    if (corrections.empty() && m_dataset.settings.corrections.empty()) {
        std::error_code stays;
        std::filesystem::remove(m_correctionsFile, stays);
        if (!stays) return;
    }
    try {
        replaceFile(m_correctionsFile, correctionsText(corrections));
    } catch (const Error& error) {
        throw InputError({.file = m_correctionsFile,
                          .key = "data.corrections",
                          .cause = "The corrections could not be saved. " + error.problem().cause,
                          .remedy = "Name a file in a folder that you can write to, in data.corrections"});
    }
}

std::string FileRows::digestOf(const Example& row) const {
    constexpr std::size_t digits = 16;
    if (m_answerKind != AnswerKind::Other) return "";
    const auto annotation = m_annotation ? m_annotation(row) : Json();
    if (annotation.is_null() && row.context.empty()) return "";
    return sha256(annotation.is_null() ? row.context : jsonText(annotation, -1)).substr(0, digits);
}

bool FileRows::hasAnswer(const Example& row, const Strings& answer) const {
    if (m_answerKind == AnswerKind::Number)
        return answer.size() == 1 && parseNumber(answer.front()) == *row.annotation.as<double>();
    if (!row.targets.empty()) return areSameRowTexts(row.targets, answer);
    return answer.size() == row.labels.size() && std::ranges::all_of(row.labels, [&](int label) {
               return std::ranges::count(answer, m_dataset.labels.names[label]) > 0;
           });
}

}

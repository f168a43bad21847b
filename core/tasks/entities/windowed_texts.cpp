#include "core/tasks/entities/windowed_texts.h"

#include "core/tasks/encoding.h"
#include "core/tasks/entities/token_rows.h"
#include "core/tasks/entities/windows.h"
#include "core/tasks/entities/words.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <iterator>

namespace trainyard {
namespace {

using WordLogits = std::span<const float>;

std::size_t likeliestOf(WordLogits logits) { return std::ranges::max_element(logits) - logits.begin(); }

double logProbabilityOf(WordLogits logits, std::size_t output) {
    const double largest = std::ranges::max(logits);
    double sum = 0;
    for (const float logit : logits) sum += std::exp(logit - largest);
    return logits[output] - largest - std::log(sum);
}

Tag::Place placeInEntity(bool first, bool last) {
    if (first) return last ? Tag::Place::Single : Tag::Place::Begin;
    return last ? Tag::Place::End : Tag::Place::Inside;
}

// What gets a tag in a prediction, and the word whose tag that is.
struct TaggedUnit {
    TextRange range;
    std::size_t word = 0;
};

// A given token of which the tokenizer keeps nothing is passed over, so it neither ends an entity nor starts one.
std::vector<TaggedUnit> unitsOf(std::span<const TextRange> words, const std::vector<TextRange>& givenTokens) {
    std::vector<TaggedUnit> units;
    if (givenTokens.empty())
        for (std::size_t word = 0; word < words.size(); ++word) units.push_back({words[word], word});
    std::size_t word = 0;
    for (const auto& token : givenTokens) {
        while (word < words.size() && words[word].end <= token.begin) ++word;
        if (word < words.size() && words[word].overlaps(token)) units.push_back({token, word});
    }
    return units;
}

}

WindowedTexts::WindowedTexts(const Examples& texts, const Tokenizer& tokenizer, std::int64_t maxLength, TagSet tags,
                             const Watcher& watcher)
    : m_tags(std::move(tags)) {
    constexpr std::size_t textsPerReport = 1024;
    const WordSplitter splitter(tokenizer);
    const auto capacity = std::max<std::int64_t>(1, maxLength - tokenizer.specialCount(false));
    const auto prefix = static_cast<std::size_t>(tokenizer.prefixLength());
    for (std::size_t number = 0; number < texts.size(); ++number) {
        if (number % textsPerReport == 0)
            watcher.report({"Tokenizing", static_cast<std::int64_t>(number), std::ssize(texts)});
        const auto words = splitter.wordsOf(texts[number].text);
        const auto windows = windowsOver(words.starts, words.ids.size(), capacity);
        for (const auto& window : windows) {
            m_windows.append(
                tokenizer.wrap(std::span(words.ids).subspan(window.firstToken, window.endToken - window.firstToken)));
            for (auto word = window.firstWord; word < window.endWord; ++word)
                m_places.push_back(static_cast<std::int32_t>(prefix + words.starts[word] - window.firstToken));
            m_windowOffsets.push_back(m_places.size());
        }
        m_longTexts += windows.size() > 1 ? 1 : 0;
        m_ranges.insert(m_ranges.end(), words.ranges.begin(), words.ranges.end());
        m_textOffsets.push_back(m_ranges.size());
        appendTrueTags(texts[number], words.ranges);
    }
}

void WindowedTexts::appendTrueTags(const Example& text, const std::vector<TextRange>& words) {
    const auto offset = m_trueTags.size();
    m_trueTags.resize(offset + words.size(), m_tags.outputFor(Tag::Place::Outside, ""));
    const auto& annotation = entityAnnotationOf(text);
    std::size_t word = 0;  // one that two entities share goes to the first
    for (const auto& entity : annotation.entities) {
        while (word < words.size() && words[word].end <= entity.range.begin) ++word;
        const auto first = word;
        while (word < words.size() && words[word].overlaps(entity.range)) ++word;
        for (auto each = first; each < word; ++each)
            m_trueTags[offset + each] = m_tags.outputFor(placeInEntity(each == first, each + 1 == word), entity.type);
        const bool fitsWords = first < word && TextRange{words[first].begin, words[word - 1].end} == entity.range;
        if (!fitsWords && annotation.tokens.empty()) m_linesCuttingWords.push_back(text.line);
    }
}

std::int64_t WindowedTexts::wordCount(Rows rows) const {
    std::size_t count = 0;
    for (const auto row : rows) count += m_windowOffsets[row + 1] - m_windowOffsets[row];
    return static_cast<std::int64_t>(count);
}

Batch WindowedTexts::inputBatch(Rows rows) const {
    auto batch = m_windows.batch(rows, 0);
    batch.outputOffsets = {0};
    for (std::size_t i = 0; i < rows.size(); ++i) {
        for (auto word = m_windowOffsets[rows[i]]; word < m_windowOffsets[rows[i] + 1]; ++word)
            batch.outputRows.push_back(batch.offsets[i] + m_places[word]);
        batch.outputOffsets.push_back(std::ssize(batch.outputRows));
    }
    return batch;
}

Batch WindowedTexts::trainingBatch(Rows rows) const {
    auto batch = inputBatch(rows);
    batch.targets.resize(batch.outputRows.size() * m_tags.size());
    std::size_t output = 0;
    for (const auto row : rows)
        for (auto word = m_windowOffsets[row]; word < m_windowOffsets[row + 1]; ++word)
            batch.targets.at(output++ * m_tags.size() + m_trueTags[word]) = 1;
    return batch;
}

std::vector<EntityCounts> WindowedTexts::countsOf(const std::vector<float>& logits, Rows rows) const {
    std::vector<EntityCounts> counts;
    WordLogits rest(logits);
    for (const auto row : rows) {
        std::vector<Tag> truth;
        std::vector<Tag> predicted;
        for (auto word = m_windowOffsets[row]; word < m_windowOffsets[row + 1]; ++word) {
            truth.push_back(m_tags.at(m_trueTags[word]));
            predicted.push_back(m_tags.at(likeliestOf(rest.first(m_tags.size()))));
            rest = rest.subspan(m_tags.size());
        }
        const auto wanted = chunksOf(truth);
        const auto found = chunksOf(predicted);
        const auto isWanted = [&](const Chunk& chunk) { return std::ranges::find(wanted, chunk) != wanted.end(); };
        counts.push_back({.right = std::ranges::count_if(found, isWanted),
                          .predicted = std::ssize(found),
                          .support = std::ssize(wanted)});
    }
    return counts;
}

std::vector<float> WindowedTexts::predict(Learner& learner, const Watcher& watcher, const std::string& activity,
                                          Peers& peers) const {
    return predictLogits(learner, m_windows, watcher, activity, peers, [this](Rows rows) { return inputBatch(rows); });
}

std::vector<Entities> WindowedTexts::entitiesOf(const Examples& texts, const std::vector<float>& logits) const {
    std::vector<Entities> all(texts.size());
    for (std::size_t text = 0; text < texts.size(); ++text) {
        const auto offset = m_textOffsets[text];
        const auto units = unitsOf(std::span(m_ranges).subspan(offset, m_textOffsets[text + 1] - offset),
                                   entityAnnotationOf(texts[text]).tokens);
        std::vector<Tag> tags;
        std::vector<double> probabilities;
        for (const auto& unit : units) {
            const auto own = WordLogits(logits).subspan((offset + unit.word) * m_tags.size(), m_tags.size());
            const auto output = likeliestOf(own);
            tags.push_back(m_tags.at(output));
            probabilities.push_back(std::exp(logProbabilityOf(own, output)));
        }
        for (const auto& chunk : chunksOf(tags)) {
            double sum = 0;
            for (auto unit = chunk.first; unit < chunk.end; ++unit) sum += probabilities[unit];
            all[text].push_back({.range = {units[chunk.first].range.begin, units[chunk.end - 1].range.end},
                                 .type = chunk.type,
                                 .score = sum / static_cast<double>(chunk.end - chunk.first)});
        }
    }
    return all;
}

std::vector<double> WindowedTexts::confidencesOf(const Examples& texts, const std::vector<float>& logits) const {
    std::vector<double> least(texts.size(), 1);
    for (std::size_t text = 0; text < texts.size(); ++text) {
        const auto offset = m_textOffsets[text];
        for (const auto& unit : unitsOf(std::span(m_ranges).subspan(offset, m_textOffsets[text + 1] - offset),
                                        entityAnnotationOf(texts[text]).tokens)) {
            const auto own = WordLogits(logits).subspan((offset + unit.word) * m_tags.size(), m_tags.size());
            least[text] = std::min(least[text], std::exp(logProbabilityOf(own, likeliestOf(own))));
        }
    }
    return least;
}

EntityReport WindowedTexts::reportOn(const Examples& texts, const std::vector<float>& logits,
                                     const Strings& types) const {
    auto predicted = entitiesOf(texts, logits);
    std::vector<TaggedRow> rows;
    rows.reserve(texts.size());
    for (std::size_t i = 0; i < texts.size(); ++i)
        rows.push_back({.line = texts[i].line,
                        .text = texts[i].text,
                        .truth = entityAnnotationOf(texts[i]).entities,
                        .predicted = std::move(predicted[i])});
    auto report = reportOnEntities(std::move(rows), types);

    double sum = 0;
    std::int64_t words = 0;
    for (std::size_t word = 0; word < m_trueTags.size(); ++word) {
        if (m_trueTags[word] == TagSet::none) continue;
        sum -= logProbabilityOf(WordLogits(logits).subspan(word * m_tags.size(), m_tags.size()), m_trueTags[word]);
        ++words;
    }
    if (words > 0) report.loss = sum / static_cast<double>(words);
    return report;
}

void warnOfCutWords(const WindowedTexts& texts, const std::string& rows, Strings& warnings) {
    const auto& lines = texts.linesCuttingWords();
    if (lines.empty()) return;
    warnings.push_back(std::format("A word is cut by {} in {}, the first on line {}. The model learns and predicts "
                                   "whole words, so it cannot get those bounds right",
                                   countOf(lines.size(), "span"), rows, std::ranges::min(lines)));
}

}

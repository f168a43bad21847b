#pragma once

#include "core/backend/learner.h"
#include "core/data/batches.h"
#include "core/tasks/entities/report.h"
#include "core/tasks/entities/tags.h"

namespace trainyard {

// Texts as a model reads them: in windows, with one output for each word. A row here is a window, and the windows'
// words, end to end, are all the texts' words in order.
//
// A token that a file gives, such as "@user" or "U.S.", is split into the same words as it would be in a plain text,
// and each of them is trained. So the model meets nothing new in plain text. When it is asked about given tokens,
// each takes the tag of its first word.
class WindowedTexts {
public:
    using Rows = std::span<const std::int64_t>;

    // Throws Stopped.
    WindowedTexts(const Examples& texts, const Tokenizer& tokenizer, std::int64_t maxLength, TagSet tags,
                  const Watcher& watcher);

    const EncodedRows& windows() const { return m_windows; }
    std::int64_t wordCount(Rows rows) const;
    // How many of the texts need more than one window.
    std::int64_t longTexts() const { return m_longTexts; }
    // The line of each text, once for each of its entities that starts or ends inside a word. Such an entity is
    // trained as the whole words that it touches.
    const std::vector<std::int64_t>& linesCuttingWords() const { return m_linesCuttingWords; }

    // With the words' true tags, which the tag set has to hold.
    Batch trainingBatch(Rows rows) const;
    // Within each row, from the logits of its words.
    std::vector<EntityCounts> countsOf(const std::vector<float>& logits, Rows rows) const;

    // The logits of every word. All ranks call it together. Throws Stopped.
    std::vector<float> predict(Learner& learner, const Watcher& watcher, const std::string& activity,
                               Peers& peers) const;
    // From those logits. `texts` are the ones that this was made from.
    std::vector<Entities> entitiesOf(const Examples& texts, const std::vector<float>& logits) const;
    // For each text, the probability of its least certain tag, which may be that a word is no entity.
    std::vector<double> confidencesOf(const Examples& texts, const std::vector<float>& logits) const;
    EntityReport reportOn(const Examples& texts, const std::vector<float>& logits, const Strings& types) const;

private:
    void appendTrueTags(const Example& text, const std::vector<TextRange>& words);
    Batch inputBatch(Rows rows) const;

    TagSet m_tags;
    EncodedRows m_windows;
    std::vector<std::size_t> m_windowOffsets{0};  // window w tags the words from m_windowOffsets[w] up to the next
    std::vector<std::size_t> m_textOffsets{0};    // the same for each text
    std::vector<TextRange> m_ranges;              // each word's, in its text
    std::vector<std::int32_t> m_places;           // each word's first token, in its window
    std::vector<int> m_trueTags;
    std::int64_t m_longTexts = 0;
    std::vector<std::int64_t> m_linesCuttingWords;
};

// Adds a warning if any of the entities start or end inside a word. `rows` names the texts, as in "the test rows".
void warnOfCutWords(const WindowedTexts& texts, const std::string& rows, Strings& warnings);

}

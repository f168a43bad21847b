#pragma once

#include "core/tasks/entities/spans.h"
#include "core/text/tokenizer.h"

namespace trainyard {

// A text's tokens, and the words that each get one tag.
struct TextWords {
    TokenIds ids;                     // without special tokens
    std::vector<std::size_t> starts;  // each word's first token
    std::vector<TextRange> ranges;    // each word's place in the text, ascending and apart
};

// The words are the tokenizer's own. If it splits only at spaces, as XLM-R's does, they are also split between tokens
// at punctuation and in scripts that have no spaces, so that "Paris," can give "Paris".
class WordSplitter {
public:
    explicit WordSplitter(Tokenizer tokenizer);

    TextWords wordsOf(std::string_view text) const;
    bool tokenizerSplitsOnlyAtSpaces() const { return m_splitsOnlyAtSpaces; }

private:
    Tokenizer m_tokenizer;
    bool m_splitsOnlyAtSpaces;
};

// Without the white space at either end. It may be left empty.
TextRange withoutBlankEdges(std::string_view text, TextRange range);

}

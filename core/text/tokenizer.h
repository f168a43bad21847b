#pragma once

#include "core/text/segmenter.h"

#include <map>

namespace trainyard {

// A token that is taken out of the text whole before the rest is segmented, such as [MASK].
struct AddedToken {
    std::string text;
    std::int32_t id = 0;
    bool normalized = false;  // looked for after normalizing
    bool stripsLeft = false;
    bool stripsRight = false;
    bool special = true;
};

struct Encoding {
    TokenIds ids;
    std::int32_t firstTypeLength = 0;  // tokens past this many have type 1
    bool cut = false;
};

// Gives the ids that transformers gives. Cheap to copy, and safe to share between threads.
struct Tokenizer {
    std::shared_ptr<const Segmenter> segmenter;
    std::vector<AddedToken> addedTokens;
    std::int32_t start = 0;
    std::int32_t separator = 0;
    std::int32_t mask = -1;         // if it has none
    bool doublesSeparator = false;  // RoBERTa's way with a pair, which also leaves all types at 0
    std::int64_t idLimit = 0;       // every id is below this

    std::int64_t specialCount(bool pair) const { return 2 + (pair ? 1 : 0) + (pair && doublesSeparator ? 1 : 0); }
    // Cuts the longer text first, to `maxLength` tokens in all.
    Encoding encode(std::string_view text, const std::optional<std::string>& pair, std::int64_t maxLength) const;
    // With no start or separator added.
    TokenIds idsOf(std::string_view text) const;
    // Readable text, without the start, the separator or the mask.
    std::string decode(const TokenIds& ids) const;
};

// The contents of a model's tokenizer files, by name.
using TokenizerFiles = std::map<std::string, std::string>;

const Strings& tokenizerFileNames();
// Throws std::invalid_argument if the files are missing, damaged or of another kind.
Tokenizer loadTokenizer(const TokenizerFiles& files);
// An uncased WordPiece vocabulary of the texts' common words and all their characters, a piece a line.
std::string learnWordPiece(const std::vector<std::string_view>& texts);

}

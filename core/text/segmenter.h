#pragma once

#include "core/base/strings.h"

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>

namespace trainyard {

using TokenIds = std::vector<std::int32_t>;
using Vocabulary = std::unordered_map<std::string, std::int32_t>;

inline std::unordered_map<std::int32_t, std::string_view> piecesById(const Vocabulary& vocabulary) {
    std::unordered_map<std::int32_t, std::string_view> pieces;
    for (const auto& [piece, id] : vocabulary) pieces[id] = piece;
    return pieces;
}

// Cuts text that holds no special token into a vocabulary's pieces. Safe to share between threads.
class Segmenter {
public:
    virtual ~Segmenter() = default;
    virtual std::string normalize(std::string_view text) const { return std::string(text); }
    virtual void append(std::string_view normalized, TokenIds& ids) const = 0;
    // Readable text. Ids that are not the vocabulary's are left out.
    virtual std::string decode(std::span<const std::int32_t> ids) const = 0;
};

struct WordPieceOptions {
    bool lowerCase = true;
    bool stripAccents = true;
    bool splitChinese = true;
};

// The words that WordPiece goes on to cut up.
Strings bertWords(std::string_view text, const WordPieceOptions& options);
std::unique_ptr<Segmenter> makeWordPiece(Vocabulary vocabulary, std::int32_t unknown, const WordPieceOptions& options);

using Merges = std::vector<std::pair<std::string, std::string>>;

// RoBERTa's byte-level byte-pair encoding.
std::unique_ptr<Segmenter> makeBytePair(const Vocabulary& vocabulary, const Merges& merges, bool addPrefixSpace);

struct UnigramPiece {
    std::string text;
    float score = 0;
    bool special = false;
};

// XLM-R's SentencePiece model, from the parts that tokenizer.json holds or from its original file.
std::unique_ptr<Segmenter> makeUnigram(const std::vector<UnigramPiece>& pieces, std::int32_t unknown,
                                       const std::string& base64CharacterMap);
std::unique_ptr<Segmenter> loadSentencePiece(const std::string& model, Vocabulary& specialTokens);

}

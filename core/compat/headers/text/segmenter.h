#include "core/compat/deprecated.h"

namespace trainyard {

struct UnigramPiece {
    std::string text;
    float score = 0;
    bool special = false;
};

TRAINYARD_DEPRECATED("use loadTokenizer")
std::unique_ptr<Segmenter> makeWordPiece(Vocabulary vocabulary, std::int32_t unknown, const WordPieceOptions& options);
TRAINYARD_DEPRECATED("use loadTokenizer")
std::unique_ptr<Segmenter> makeBytePair(const Vocabulary& vocabulary, const Merges& merges, bool addPrefixSpace);
TRAINYARD_DEPRECATED("use loadTokenizer")
std::unique_ptr<Segmenter> makeUnigram(const std::vector<UnigramPiece>& pieces, std::int32_t unknown,
                                       const std::string& base64CharacterMap);
TRAINYARD_DEPRECATED("use loadTokenizer")
std::unique_ptr<Segmenter> loadSentencePiece(const std::string& model, Vocabulary& specialTokens);

}

#include "core/text/subword_model.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <utility>

namespace trainyard {
namespace {

// Takes the longest piece again and again. A word that cannot be covered is unknown as a whole.
class WordPieceModel final : public SubwordModel {
public:
    explicit WordPieceModel(const DeclaredStep& step)
        : SubwordModel(PieceTable::fromJson(step.required("vocab"))),
          m_unknown(pieces().requiredId(step.get<std::string>("unk_token", "[UNK]"))),
          m_continuation(pieces().trie().nodeOf(step.get<std::string>("continuing_subword_prefix", "##"))),
          m_longestWord(step.get("max_input_chars_per_word", 100.0)) {}

    void split(std::string_view word, std::vector<Subword>& subwords) const override {
        if (isTooLong(word) || !cover(word, subwords)) subwords.assign(1, {.id = m_unknown, .range = {0, word.size()}});
    }

private:
    bool isTooLong(std::string_view word) const {
        const auto startsCharacter = [](char byte) { return !U8_IS_TRAIL(byte); };
        return static_cast<double>(word.size()) > m_longestWord &&
               static_cast<double>(std::ranges::count_if(word, startsCharacter)) > m_longestWord;
    }

    bool cover(std::string_view word, std::vector<Subword>& subwords) const {
        for (std::size_t start = 0; start < word.size(); start = subwords.back().range.end) {
            Subword longest{.id = PieceTable::none};
            const auto consider = [&](std::int32_t id, std::size_t length) {
                const auto end = start + length;
                if ((end == word.size() || !U8_IS_TRAIL(word[end])) && !isReserved(id))
                    longest = {.id = id, .range = {start, end}};
            };
            pieces().trie().forEachPrefix(start == 0 ? PieceTrie::root : m_continuation, word.substr(start), consider);
            if (longest.id == PieceTable::none) return false;
            subwords.push_back(longest);
        }
        return true;
    }

    std::int32_t m_unknown;
    PieceTrie::Node m_continuation;  // where the prefix of a word's later pieces leads
    double m_longestWord;            // in characters; a double, so that any number in the file fits
};

}

std::unique_ptr<SubwordModel> makeWordPieceModel(const DeclaredStep& step) {
    step.allowOnly({"vocab", "unk_token", "continuing_subword_prefix", "max_input_chars_per_word"});
    return std::make_unique<WordPieceModel>(step);
}

}

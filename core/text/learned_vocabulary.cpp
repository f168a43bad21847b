#include "core/text/tokenizer.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <set>

namespace trainyard {

std::string learnWordPiece(const std::vector<std::string_view>& texts) {
    constexpr std::size_t mostWords = 16'000;
    std::unordered_map<std::string, std::int64_t> counts;
    for (const auto text : texts)
        for (const auto& word : bertWords(text, {})) ++counts[word];

    std::set<std::string> pieces{"##s", "##es", "##ed", "##ing", "##ly", "##er"};
    std::vector<std::pair<std::int64_t, std::string>> ranked;
    for (const auto& [word, count] : counts) {
        ranked.emplace_back(-count, word);
        for (std::size_t start = 0, end = 1; start < word.size(); start = end++) {
            while (end < word.size() && U8_IS_TRAIL(word[end])) ++end;
            pieces.insert((start == 0 ? "" : "##") + word.substr(start, end - start));
        }
    }
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), mostWords));
    for (const auto& [rank, word] : ranked) pieces.insert(word);

    std::string vocabulary = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n";
    for (const auto& piece : pieces) vocabulary += piece + "\n";
    return vocabulary;
}

}

#include "core/text/tokenizer.h"

#include <algorithm>

namespace trainyard {
namespace {

// Emits the added tokens of one stage, leftmost and longest first, and hands the text between them to `between`.
template <typename Between>
void splitAtAdded(std::string_view text, const std::vector<AddedToken>& tokens, bool normalized, TokenIds& ids,
                  const Between& between) {
    while (!text.empty()) {
        const AddedToken* next = nullptr;
        auto position = text.size();
        for (const auto& token : tokens) {
            if (token.normalized != normalized) continue;
            const auto found = text.substr(0, position + token.text.size()).find(token.text);
            if (found < position || (next && found == position && token.text.size() > next->text.size())) {
                next = &token;
                position = found;
            }
        }
        auto before = text.substr(0, position);
        if (next && next->stripsLeft) before = before.substr(0, before.find_last_not_of(" \t\r\n") + 1);
        if (!before.empty()) between(before);
        if (!next) return;
        ids.push_back(next->id);
        text.remove_prefix(position + next->text.size());
        if (next->stripsRight) text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
    }
}

}

TokenIds Tokenizer::idsOf(std::string_view text) const {
    TokenIds ids;
    splitAtAdded(text, addedTokens, false, ids, [&](std::string_view raw) {
        splitAtAdded(segmenter->normalize(raw), addedTokens, true, ids,
                     [&](std::string_view plain) { segmenter->append(plain, ids); });
    });
    return ids;
}

std::string Tokenizer::decode(const TokenIds& ids) const {
    Strings parts;
    TokenIds plain;
    const auto endStretch = [&] {
        if (!plain.empty()) parts.emplace_back(trimmed(segmenter->decode(plain)));
        plain.clear();
    };
    for (const auto id : ids) {
        const auto added = std::ranges::find(addedTokens, id, &AddedToken::id);
        if (added != addedTokens.end() && !added->special) {
            endStretch();
            parts.push_back(added->text);
        } else if (id != start && id != separator && id != mask) {
            plain.push_back(id);
        }
    }
    endStretch();
    return join(parts, " ");
}

Encoding Tokenizer::encode(std::string_view text, const std::optional<std::string>& pair,
                           std::int64_t maxLength) const {
    auto first = idsOf(text);
    auto second = pair ? idsOf(*pair) : TokenIds();
    const auto room = static_cast<std::size_t>(std::max<std::int64_t>(0, maxLength - specialCount(pair.has_value())));
    Encoding encoding{.ids = {start}, .cut = first.size() + second.size() > room};
    if (encoding.cut) {
        auto& longer = first.size() > second.size() ? first : second;
        auto& shorter = &longer == &first ? second : first;
        shorter.resize(std::min(shorter.size(), room / 2));
        longer.resize(room - shorter.size());
    }
    auto& ids = encoding.ids;
    ids.insert(ids.end(), first.begin(), first.end());
    ids.push_back(separator);
    encoding.firstTypeLength = static_cast<std::int32_t>(ids.size());
    if (!pair) return encoding;
    if (doublesSeparator) ids.push_back(separator);
    ids.insert(ids.end(), second.begin(), second.end());
    ids.push_back(separator);
    if (doublesSeparator) encoding.firstTypeLength = static_cast<std::int32_t>(ids.size());
    return encoding;
}

}

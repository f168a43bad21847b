#pragma once

#include "core/text/aligned_text.h"

#include <cstdint>
#include <optional>

namespace trainyard {

// SentencePiece's precompiled normalization rules, applied as the tokenizers library applies them.
class CharacterMap {
public:
    // Throws std::invalid_argument if it is damaged. An empty map changes nothing.
    explicit CharacterMap(const std::string& base64);

    void apply(AlignedText& text) const;

private:
    std::optional<std::string_view> replacementOf(std::string_view key) const;

    std::vector<std::uint32_t> m_trie;  // a double array, in the layout of the Darts-clone library
    std::string m_replacements;         // each ends in a zero byte
    bool m_keepsPrintableAscii = true;
};

}

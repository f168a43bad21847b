#include "core/text/characters.h"

#include "core/text/unicode.h"

namespace trainyard {

CharacterOffsets::CharacterOffsets(std::string_view text) {
    m_characters.reserve(text.size() + 1);
    forEachCodePoint(text, [&](char32_t, ByteRange range) {
        m_characters.resize(range.end, m_bytes.size());
        m_bytes.push_back(range.begin);
    });
    m_characters.push_back(m_bytes.size());
    m_bytes.push_back(text.size());
}

}

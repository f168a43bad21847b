#include "core/text/aligned_text.h"

#include <algorithm>

namespace trainyard {

AlignedText::AlignedText(std::string_view original, bool tracked) : m_tracked(tracked) {
    if (!tracked && isAsciiText(original)) {
        m_text = original;
        return;
    }
    m_text.reserve(original.size());
    forEachCodePoint(original, [&](char32_t character, ByteRange range) {
        m_text += character == replacementCharacter ? "\ufffd" : original.substr(range.begin, range.size());
        if (tracked) m_origins.resize(m_text.size(), range);
    });
}

ByteRange AlignedText::originOf(ByteRange range) const {
    const auto begin = m_origins[range.begin].begin;
    return {begin, std::max(begin, m_origins[range.end - 1].end)};
}

AlignedText AlignedText::slice(ByteRange range) const {
    AlignedText part;
    part.m_tracked = m_tracked;
    part.copy(*this, range);
    return part;
}

AlignedText AlignedText::blank() const {
    AlignedText text;
    text.m_tracked = m_tracked;
    text.m_text.reserve(size() + size() / 2);
    return text;
}

void AlignedText::writeAtStart(std::string_view text) {
    m_text.insert(0, text);
    if (m_tracked) m_origins.insert(m_origins.begin(), text.size(), ByteRange());
}

void AlignedText::lowerAsciiLetters() {
    for (auto& byte : m_text) byte = byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte + ('a' - 'A')) : byte;
}

void AlignedText::copyOrigins(const AlignedText& source, ByteRange range) {
    const auto* origins = source.m_origins.data();
    m_origins.insert(m_origins.end(), origins + range.begin, origins + range.end);
}

}

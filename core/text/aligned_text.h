#pragma once

#include "core/text/unicode.h"

#include <vector>

namespace trainyard {

// Text on its way through a tokenizer. If it is tracked, each byte knows the original character that it came from.
class AlignedText {
public:
    AlignedText() = default;
    // Bytes that are not UTF-8 become U+FFFD.
    AlignedText(std::string_view original, bool tracked);

    bool tracked() const { return m_tracked; }
    std::size_t size() const { return m_text.size(); }
    std::string_view view() const { return m_text; }
    std::string_view view(ByteRange range) const { return view().substr(range.begin, range.size()); }
    // Where a range that is not empty lies in the original text. Only for tracked text.
    ByteRange originOf(ByteRange range) const;

    AlignedText slice(ByteRange range) const;
    // An empty text to write a changed copy of this one into.
    AlignedText blank() const;
    // Adds a part of `source` as it is.
    void copy(const AlignedText& source, ByteRange range) {
        m_text.append(source.m_text, range.begin, range.size());
        if (m_tracked) copyOrigins(source, range);
    }
    // Adds text that stands for the character which holds byte `at` of `source`.
    void write(std::string_view text, const AlignedText& source, std::size_t at) {
        m_text += text;
        if (m_tracked) m_origins.resize(m_text.size(), source.m_origins[at]);
    }
    // Adds text that stands for nothing, at the very start.
    void writeAtStart(std::string_view text);
    void lowerAsciiLetters();

private:
    void copyOrigins(const AlignedText& source, ByteRange range);

    std::string m_text;
    std::vector<ByteRange> m_origins;
    bool m_tracked = false;
};

}

#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace trainyard {

// Converts between offsets in the bytes of UTF-8 and offsets in characters (code points), each in constant time.
class CharacterOffsets {
public:
    explicit CharacterOffsets(std::string_view text);

    // In characters.
    std::size_t size() const { return m_bytes.size() - 1; }
    // Both accept the end of the text, and throw std::out_of_range beyond it.
    std::size_t characterAt(std::size_t byte) const { return m_characters.at(byte); }
    std::size_t byteOf(std::size_t character) const { return m_bytes.at(character); }

private:
    std::vector<std::size_t> m_characters;  // by byte
    std::vector<std::size_t> m_bytes;       // by character
};

}

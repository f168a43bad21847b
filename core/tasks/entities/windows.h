#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace trainyard {

// The tokens of a text that the model reads together, and the words among them that it tags there.
struct TokenWindow {
    std::size_t firstToken = 0;
    std::size_t endToken = 0;
    std::size_t firstWord = 0;
    std::size_t endWord = 0;

    bool operator==(const TokenWindow&) const = default;
};

// Covers a text with windows of at most `capacity` tokens, which overlap by about half and are cut between words
// where they can be. Each word belongs to one window: that in which its first token is furthest from a cut.
// `wordStarts` are the words' first tokens, ascending. A text without words has no window.
std::vector<TokenWindow> windowsOver(std::span<const std::size_t> wordStarts, std::size_t tokens, std::size_t capacity);

}

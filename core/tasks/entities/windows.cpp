#include "core/tasks/entities/windows.h"

#include <algorithm>
#include <stdexcept>

namespace trainyard {

std::vector<TokenWindow> windowsOver(std::span<const std::size_t> wordStarts, std::size_t tokens,
                                     std::size_t capacity) {
    if (capacity == 0) throw std::invalid_argument("A window needs room for a token");
    const auto wordAtOrAfter = [&](std::size_t token) {
        return static_cast<std::size_t>(std::ranges::lower_bound(wordStarts, token) - wordStarts.begin());
    };
    // A word that would leave the window half empty is cut through.
    const auto endFrom = [&](std::size_t first) {
        const auto limit = first + capacity;
        if (limit >= tokens) return tokens;
        const auto beyond = wordAtOrAfter(limit + 1);
        return beyond > 0 && wordStarts[beyond - 1] > first + capacity / 2 ? wordStarts[beyond - 1] : limit;
    };

    std::vector<TokenWindow> windows;
    for (std::size_t first = 0, word = 0; word < wordStarts.size();) {
        TokenWindow window{
            .firstToken = first, .endToken = endFrom(first), .firstWord = word, .endWord = wordStarts.size()};
        if (window.endToken < tokens) {
            // The last window reaches further back, so that it is full too.
            const auto wanted = std::min((first + window.endToken + 1) / 2, tokens - capacity);
            const auto next = wordAtOrAfter(wanted);
            first = next < wordStarts.size() && wordStarts[next] <= window.endToken ? wordStarts[next] : wanted;
            window.endWord = std::max(word, wordAtOrAfter((first + window.endToken + 1) / 2));
        }
        if (window.endWord > word) windows.push_back(window);
        word = window.endWord;
    }
    return windows;
}

}

#include "core/base/strings.h"

#include <algorithm>
#include <array>
#include <format>
#include <numeric>

namespace trainyard {
namespace {

std::size_t editDistance(const std::string& from, const std::string& to) {
    std::vector<std::size_t> costs(to.size() + 1);
    std::iota(costs.begin(), costs.end(), 0);
    for (const char letter : from) {
        auto diagonal = costs[0]++;
        for (std::size_t j = 1; j < costs.size(); ++j) {
            const auto cost = std::min({costs[j] + 1, costs[j - 1] + 1, diagonal + (letter == to[j - 1] ? 0 : 1)});
            diagonal = costs[j];
            costs[j] = cost;
        }
    }
    return costs.back();
}

}

std::string_view trimmed(std::string_view text) {
    constexpr std::array<std::string_view, 6> spaces{" ", "\t", "\r", "\n", "\u00a0", "\u3000"};
    for (auto before = text.size() + 1; text.size() < before;) {
        before = text.size();
        for (const auto space : spaces) {
            if (text.starts_with(space)) text.remove_prefix(space.size());
            if (text.ends_with(space)) text.remove_suffix(space.size());
        }
    }
    return text;
}

std::string lowerAscii(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower)
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    return lower;
}

Strings split(std::string_view text, std::string_view separator) {
    Strings parts;
    for (auto end = text.find(separator); end != std::string_view::npos && !separator.empty();
         end = text.find(separator)) {
        parts.emplace_back(text.substr(0, end));
        text.remove_prefix(end + separator.size());
    }
    parts.emplace_back(text);
    return parts;
}

std::string join(const Strings& parts, std::string_view separator) {
    std::string text;
    for (std::size_t i = 0; i < parts.size(); ++i) text.append(i > 0 ? separator : "").append(parts[i]);
    return text;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
    return join(split(text, from), to);
}

std::string inQuotes(std::string_view text) {
    std::size_t end = std::min<std::size_t>(text.size(), 60);
    while (end < text.size() && continuesCharacter(text[end])) ++end;
    return std::format("\"{}{}\"", text.substr(0, end), end < text.size() ? "..." : "");
}

std::string listOf(const Strings& items, std::size_t most) {
    Strings shown;
    for (std::size_t i = 0; i < std::min(most, items.size()); ++i) shown.push_back(inQuotes(items[i]));
    return join(shown, ", ") + (items.size() > most ? std::format(" and {} more", items.size() - most) : "");
}

std::string countOf(std::size_t count, std::string_view noun) {
    return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string nearest(std::string_view word, const Strings& candidates) {
    const auto lower = lowerAscii(word.substr(0, 200));
    const auto best = std::ranges::min_element(
        candidates, {}, [&](const std::string& candidate) { return editDistance(lower, lowerAscii(candidate)); });
    return best == candidates.end() ? "" : *best;
}

std::string safeFileName(std::string_view text) {
    std::string safe;
    for (const char byte : text) {
        if (continuesCharacter(byte)) continue;
        const bool plain = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
                           (byte >= '0' && byte <= '9') || std::string_view("._-+#").find(byte) != std::string::npos;
        safe += plain ? byte : '_';
    }
    return safe;
}

}

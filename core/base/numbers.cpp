#include "core/base/numbers.h"

#include "core/base/strings.h"

#include <charconv>
#include <cmath>
#include <format>
#include <memory>

namespace trainyard {
namespace {

template <typename Number>
std::optional<Number> parseWhole(std::string_view text) {
    text = trimmed(text);
    if (text.starts_with('+')) text.remove_prefix(1);
    Number value{};
    const char* end = std::to_address(text.end());
    const auto result = std::from_chars(std::to_address(text.begin()), end, value);
    if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
    return value;
}

}

std::optional<double> parseNumber(std::string_view text) {
    const auto value = parseWhole<double>(text);
    return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<std::int64_t> parseInteger(std::string_view text) {
    if (const auto value = parseWhole<std::int64_t>(text)) return value;
    const auto value = parseNumber(text);
    if (!value || *value != std::trunc(*value) || std::fabs(*value) > 0x1p53) return std::nullopt;
    return static_cast<std::int64_t>(*value);
}

std::optional<bool> parseBoolean(std::string_view text) {
    const auto word = lowerAscii(trimmed(text));
    if (word == "true" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "no" || word == "off") return false;
    return std::nullopt;
}

std::string formatBytes(std::uintmax_t bytes) {
    const auto size = static_cast<double>(bytes);
    if (size >= 1e9) return std::format("{:.1f} GB", size / 1e9);
    if (size >= 1e6) return std::format("{:.1f} MB", size / 1e6);
    return std::format("{:.1f} kB", size / 1e3);
}

std::string formatDuration(double seconds) {
    const auto whole = std::llround(seconds);
    if (whole >= 3600) return std::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
    if (whole >= 60) return std::format("{} min {:02} s", whole / 60, whole % 60);
    return std::format("{} s", whole);
}

std::string formatEstimate(double seconds) {
    if (seconds < 55) return formatDuration(5 * std::ceil(seconds / 5));
    return seconds < 3300 ? std::format("{} min", std::llround(seconds / 60))
                          : formatDuration(600 * std::round(seconds / 600));
}

std::string formatCount(std::int64_t count) {
    auto digits = std::to_string(count);
    for (auto i = std::ssize(digits) - 3; i > (count < 0 ? 1 : 0); i -= 3) digits.insert(i, ",");
    return digits;
}

std::string formatMetric(double value) { return std::isnan(value) ? "-" : std::format("{:.4f}", value); }

}

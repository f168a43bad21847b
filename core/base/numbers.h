#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Numbers to and from text, the same in every locale.
namespace trainyard {

// Empty unless the whole text is one finite number.
std::optional<double> parseNumber(std::string_view text);
// Also takes whole numbers such as 1e3 and 2.0.
std::optional<std::int64_t> parseInteger(std::string_view text);
// true, yes, on and their opposites, in any letter case.
std::optional<bool> parseBoolean(std::string_view text);

std::string formatBytes(std::uintmax_t bytes);
std::string formatDuration(double seconds);
// A duration, rounded coarsely because it is only an estimate.
std::string formatEstimate(double seconds);
// With commas between the thousands.
std::string formatCount(std::int64_t count);
// Four decimals, or a dash for NaN.
std::string formatMetric(double value);

// Whether `count` is a multiple of `period`. A period of 0 means never.
constexpr bool divides(std::int64_t period, std::int64_t count) { return period > 0 && count % period == 0; }

constexpr std::int64_t divideRoundingUp(std::int64_t count, std::int64_t divisor) {
    return (count + divisor - 1) / divisor;
}

}

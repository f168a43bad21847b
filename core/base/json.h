#pragma once

#include <nlohmann/json.hpp>

#include <cmath>
#include <filesystem>
#include <utility>

namespace trainyard {

using Json = nlohmann::ordered_json;

enum class RepeatedKeys { LastWins, Refused };

// Whether the text nests deeper than 64 levels. Copying and printing a Json value are recursive, so a deeper value
// could overflow the stack.
bool nestsTooDeep(std::string_view json);
// Whether the text starts with a brace that its last character closes. What lies between is not checked.
bool spansOneObject(std::string_view json);
// Each throws InputError, naming the file, unless it holds a JSON object.
Json parseJsonObject(std::string_view text, const std::filesystem::path& file,
                     RepeatedKeys repeats = RepeatedKeys::LastWins);
Json readJsonObject(const std::filesystem::path& file);
// The same, and refuses a file whose format_version is newer than `supported`.
Json readVersionedJson(const std::filesystem::path& file, int supported);
// NaN and the infinities become null. Bytes that are not UTF-8, as in a file's name, are written as in path_text.h.
std::string jsonText(const Json& value, int indent = 2);
// Reads what jsonText wrote, with those bytes as they were. The result is discarded if the text is not JSON.
Json fromJsonText(std::string_view text);
// NaN unless it is a number.
double numberOrNan(const Json& value);

// A value of the wrong type or out of range. The message names its key.
class JsonValueError : public Json::exception {
public:
    // `shown` is the value as JSON, and `expected` is such as "a whole number".
    JsonValueError(const std::string& key, const std::string& shown, const std::string& expected);
};

// Converts the value of `key`, and never rounds it or wraps it around. Throws JsonValueError.
template <typename T, typename Value>
T checkedValue(const Value& value, const std::string& key) {
    [[maybe_unused]] const auto refusal = [&](const char* expected) {
        return JsonValueError(key, value.dump(-1, ' ', false, Value::error_handler_t::replace), expected);
    };
    if constexpr (std::is_same_v<T, bool>) {
        if (!value.is_boolean()) throw refusal("true or false");
        return value.template get<bool>();
    } else if constexpr (std::is_integral_v<T>) {
        const double number = value.is_number() ? value.template get<double>() : NAN;
        if (number != std::floor(number)) throw refusal("a whole number");
        const bool fits = value.is_number_unsigned() ? std::in_range<T>(value.template get<std::uint64_t>())
                          : value.is_number_integer()
                              ? std::in_range<T>(value.template get<std::int64_t>())
                              : std::fabs(number) <= 0x1p53 && std::in_range<T>(static_cast<std::int64_t>(number));
        if (!fits) throw refusal(number < 0 && std::is_unsigned_v<T> ? "0 or more" : "a smaller number");
        return value.template get<T>();
    } else if constexpr (std::is_floating_point_v<T>) {
        if (!value.is_number()) throw refusal("a number");
        return value.template get<T>();
    } else if constexpr (std::is_same_v<T, std::string>) {
        if (!value.is_string()) throw refusal("text");
        return value.template get<T>();
    } else if constexpr (requires { requires std::is_same_v<T, std::vector<typename T::value_type>>; }) {
        if (!value.is_array()) throw refusal("a list");
        T items;
        items.reserve(value.size());
        for (const auto& item : value) items.push_back(checkedValue<typename T::value_type>(item, key));
        return items;
    } else {
        return value.template get<T>();
    }
}

// The member. Throws Json::exception if it is absent.
template <typename T, typename Object>
T requiredValue(const Object& object, const std::string& key) {
    return checkedValue<T>(object.at(key), key);
}

// The member, or `fallback` if it is absent or null.
template <typename T, typename Object>
T valueOr(const Object& object, const std::string& key, const T& fallback) {
    const auto found = object.find(key);
    return found == object.end() || found->is_null() ? fallback : checkedValue<T>(*found, key);
}

// The same, for a number from `least` to `most`.
template <typename T, typename Object>
T numberOr(const Object& object, const std::string& key, T fallback, std::type_identity_t<T> least,
           std::type_identity_t<T> most) {
    const T number = valueOr(object, key, fallback);
    if (number >= least && number <= most) return number;
    throw JsonValueError(key, Json(number).dump(), "from " + Json(least).dump() + " to " + Json(most).dump());
}

// 0 if the member is absent or null.
std::int64_t wholeOrZero(const Json& object, const char* key);

// Whether an option is on: anything but null, false, and an empty text, list or object.
template <typename Value>
bool isTurnedOn(const Value& value) {
    if (value.is_boolean()) return value.template get<bool>();
    return !value.empty() && value != "";
}

}

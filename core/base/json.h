#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>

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
// NaN and the infinities become null.
std::string jsonText(const Json& value, int indent = 2);
// NaN unless it is a number.
double numberOrNan(const Json& value);

// 0 if the member is absent or null. Throws Json::exception if it is no number, or too large.
std::int64_t wholeOrZero(const Json& object, const char* key);

// The member, or `fallback` if it is absent or null.
template <typename T, typename Object>
T valueOr(const Object& object, const std::string& key, const T& fallback) {
    const auto found = object.find(key);
    return found == object.end() || found->is_null() ? fallback : found->template get<T>();
}

}

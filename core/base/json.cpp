#include "core/base/json.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/path_text.h"
#include "core/base/strings.h"

#include <format>
#include <set>

namespace trainyard {

namespace {

// Calls `visit` with the depth after each bracket outside a string, and the bracket's offset, until it returns false.
template <typename Visit>
bool allBrackets(std::string_view json, const Visit& visit) {
    int depth = 0;
    bool inString = false;
    for (std::size_t i = 0; i < json.size(); ++i) {
        const char mark = json[i];
        if (mark == '"' || mark == '\n') inString = mark == '"' && !inString;
        if (inString && mark == '\\') ++i;
        const bool opens = mark == '[' || mark == '{';
        if (inString || (!opens && mark != ']' && mark != '}')) continue;
        depth = std::max(0, depth + (opens ? 1 : -1));
        if (!visit(depth, i)) return false;
    }
    return true;
}

Json withEachText(const Json& value, std::string (*convert)(std::string_view)) {
    if (value.is_string()) return convert(value.get_ref<const std::string&>());
    if (!value.is_structured()) return value;
    Json converted(value.type());
    for (const auto& [key, item] : value.items()) {
        if (value.is_array())
            converted.push_back(withEachText(item, convert));
        else
            converted[convert(key)] = withEachText(item, convert);
    }
    return converted;
}

// `value` was parsed from `text`.
Json withPathBytes(Json value, std::string_view text) {
    constexpr char startOfLastPlane = '\xf4';
    if (text.find(startOfLastPlane) == std::string_view::npos || nestsTooDeep(text)) return value;
    return withEachText(value, pathFromText);
}

}

bool nestsTooDeep(std::string_view json) {
    return !allBrackets(json, [](int depth, std::size_t /*place*/) { return depth <= 64; });
}

bool spansOneObject(std::string_view json) {
    return json.starts_with('{') && json.ends_with('}') &&
           allBrackets(json, [&](int depth, std::size_t place) { return (depth == 0) == (place == json.size() - 1); });
}

Json parseJsonObject(std::string_view text, const std::filesystem::path& file, RepeatedKeys repeats) {
    if (nestsTooDeep(text)) throw InputError({.file = file, .cause = "The JSON is nested more than 64 levels deep"});
    std::vector<std::set<std::string>> keys;
    const Json::parser_callback_t refuseRepeats = [&](int /*depth*/, Json::parse_event_t event, Json& value) {
        if (event == Json::parse_event_t::object_start) keys.emplace_back();
        if (event == Json::parse_event_t::object_end) keys.pop_back();
        if (event == Json::parse_event_t::key && !keys.back().insert(value.get<std::string>()).second)
            throw InputError(
                {.file = file, .cause = "The key " + value.dump() + " is repeated", .remedy = "Delete one"});
        return true;
    };
    try {
        if (auto value = Json::parse(text, repeats == RepeatedKeys::Refused ? refuseRepeats : nullptr);
            value.is_object())
            return value;
    } catch (const Json::parse_error& error) {
        throw InputError({.file = file,
                          .line = 1 + std::ranges::count(text.substr(0, error.byte - 1), '\n'),
                          .cause = "This is damaged: it is not valid JSON"});
    } catch (const Json::out_of_range&) {
        throw InputError({.file = file, .cause = "This is damaged: a number in it is out of range"});
    }
    throw InputError({.file = file, .cause = "This is damaged: it is not a JSON object"});
}

Json readJsonObject(const std::filesystem::path& file) {
    if (std::error_code absent; std::filesystem::file_size(file, absent) > 16'000'000 && !absent)
        throw InputError({.file = file, .cause = "This is over 16 MB, which is too large"});
    const auto text = readFile(file);
    return withPathBytes(parseJsonObject(text, file), text);
}

Json readVersionedJson(const std::filesystem::path& file, int supported) {
    auto value = readJsonObject(file);
    const auto version = value.value("format_version", Json());
    if (!version.is_number_integer()) throw InputError({.file = file, .cause = "Trainyard did not write this file"});
    if (version > supported)
        throw InputError(
            {.file = file,
             .cause = std::format("This has format {}, and this Trainyard reads up to {}", version.dump(), supported),
             .remedy = "Open it with a newer Trainyard"});
    return value;
}

std::string jsonText(const Json& value, int indent) {
    try {
        return value.dump(indent) + "\n";
    } catch (const Json::type_error&) {  // rare, so the value is copied only now
        return withEachText(value, pathToText).dump(indent) + "\n";
    }
}

Json fromJsonText(std::string_view text) { return withPathBytes(Json::parse(text, nullptr, false), text); }

JsonValueError::JsonValueError(const std::string& key, const std::string& shown, const std::string& expected)
    : Json::exception(
          406, std::format("{} is {}, but has to be {}", key, shown.size() > 40 ? inQuotes(shown) : shown, expected)
                   .c_str()) {}

std::int64_t wholeOrZero(const Json& object, const char* key) { return valueOr<std::int64_t>(object, key, 0); }

double numberOrNan(const Json& value) { return value.is_number() ? value.get<double>() : NAN; }

}

#include "core/base/json.h"

#include "core/base/error.h"
#include "core/base/files.h"

#include <format>

namespace trainyard {

Json readJsonObject(const std::filesystem::path& file) {
    // Copying and printing a value recurse, so a deep one would overflow the stack.
    const auto limitDepth = [&](int depth, Json::parse_event_t, Json&) {
        if (depth > 64) throw InputError({.file = file, .cause = "The JSON is nested more than 64 levels deep"});
        return true;
    };
    auto value = Json::parse(readFile(file), limitDepth, false);
    if (!value.is_object()) throw InputError({.file = file, .cause = "This is damaged: it is not a JSON object"});
    return value;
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
    return value.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

double numberOrNan(const Json& value) { return value.is_number() ? value.get<double>() : NAN; }

}

#pragma once

#include "core/base/json.h"
#include "core/serve/http.h"
#include "core/serve/limits.h"

#include <span>

// Reading the JSON of a request. The functions throw Refusal.
namespace trainyard::serve {

// Json keeps its keys in order, and so would take minutes for a body with very many of them.
using RequestJson = nlohmann::json;

// It has to be an object. `example` shows the client a good one.
RequestJson parseBody(const std::string& body, std::string_view example);

// The member, or nothing if it is absent or null.
template <typename T>
std::optional<T> optionalMember(const RequestJson& object, const std::string& key) {
    const auto found = object.find(key);
    if (found == object.end() || found->is_null()) return std::nullopt;
    try {
        return checkedValue<T>(*found, key);
    } catch (const JsonValueError& error) {
        throw badRequest(error.what() + std::string("."));
    }
}

// The same, for a number within these bounds.
std::optional<double> numberMember(const RequestJson& object, const std::string& key, double least, double most);

// The items of a member that is a list, or the member alone if it is one text.
std::span<const RequestJson> inputsIn(const RequestJson& body, const std::string& key, std::string_view example,
                                      const Limits& limits);
// `what` names it for the client, as in inputs[3].
void checkTextSize(std::size_t bytes, const std::string& what, const Limits& limits);
// What input_type says: true for queries, and false for documents.
std::optional<bool> asksForQueries(const RequestJson& body);

}

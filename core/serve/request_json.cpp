#include "core/serve/request_json.h"

#include "core/base/numbers.h"

#include <format>

namespace trainyard::serve {

RequestJson parseBody(const std::string& body, std::string_view example) {
    if (nestsTooDeep(body)) throw badRequest("The JSON is nested more than 64 levels deep.");
    try {
        if (auto json = RequestJson::parse(body); json.is_object()) return json;
    } catch (const RequestJson::parse_error& error) {
        throw badRequest(std::format("The body is not JSON in UTF-8, from byte {} on. Send an object such as {}",
                                     error.byte, example));
    } catch (const RequestJson::out_of_range&) {
        throw badRequest("A number in the body is out of range.");
    }
    throw badRequest(std::format("The body has to be an object, such as {}", example));
}

std::optional<double> numberMember(const RequestJson& object, const std::string& key, double least, double most) {
    const auto number = optionalMember<double>(object, key);
    if (number && (*number < least || *number > most))
        throw badRequest(std::format("{} is {}, but has to be from {} to {}.", key, *number, least, most));
    return number;
}

std::span<const RequestJson> inputsIn(const RequestJson& body, const std::string& key, std::string_view example,
                                      const Limits& limits) {
    const auto found = body.find(key);
    if (found == body.end() || !(found->is_array() || found->is_string()))
        throw badRequest(std::format("The body needs a list in {}, as in {}", key, example));
    if (found->is_string()) return {&*found, 1};
    if (found->size() > limits.inputs)
        throw Refusal(Status::TooLarge, "too_many_inputs",
                      std::format("{} has {} items, and a request may have up to {}.", key,
                                  formatCount(std::ssize(*found)),
                                  formatCount(static_cast<std::int64_t>(limits.inputs))));
    return found->get_ref<const RequestJson::array_t&>();
}

void checkTextSize(std::size_t bytes, const std::string& what, const Limits& limits) {
    if (bytes > limits.textBytes)
        throw Refusal(Status::TooLarge, "text_too_long",
                      std::format("{} has {} bytes, and may have up to {}.", what,
                                  formatCount(static_cast<std::int64_t>(bytes)),
                                  formatCount(static_cast<std::int64_t>(limits.textBytes))));
}

std::optional<bool> asksForQueries(const RequestJson& body) {
    const auto type = optionalMember<std::string>(body, "input_type");
    if (type && type != "query" && type != "document") throw badRequest("input_type has to be query or document.");
    return type ? std::optional(type == "query") : std::nullopt;
}

}

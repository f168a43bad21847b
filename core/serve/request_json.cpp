#include "core/serve/request_json.h"

#include "core/base/numbers.h"
#include "core/base/strings.h"

#include <format>
#include <set>

namespace trainyard::serve {

namespace {

// Goes through a body before it is parsed, since its values would take forty times its size.
class BodyCheck final : public nlohmann::json_sax<RequestJson> {
public:
    explicit BodyCheck(std::string_view example) : m_example(example) {}

    bool null() override { return countValue(); }
    bool boolean(bool /*value*/) override { return countValue(); }
    bool number_integer(number_integer_t /*value*/) override { return countValue(); }
    bool number_unsigned(number_unsigned_t /*value*/) override { return countValue(); }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return countValue(); }
    bool string(string_t& /*value*/) override { return countValue(); }
    bool binary(binary_t& /*value*/) override { return countValue(); }
    bool start_array(std::size_t /*size*/) override { return start_object(0); }
    bool end_array() override { return end_object(); }

    bool start_object(std::size_t /*size*/) override {
        constexpr std::size_t deepest = 64;
        if (m_keys.size() == deepest)
            throw badRequest(std::format("The JSON is nested more than {} levels deep.", deepest));
        m_keys.emplace_back();
        return countValue();
    }

    bool end_object() override {
        m_keys.pop_back();
        return true;
    }

    bool key(string_t& name) override {
        if (!m_keys.back().insert(name).second)
            throw badRequest(std::format("The key {} is repeated.", inQuotes(name)));
        return true;
    }

    bool parse_error(std::size_t place, const std::string& /*token*/,
                     const RequestJson::exception& /*error*/) override {
        throw badRequest(
            std::format("The body is not JSON in UTF-8, from byte {} on. Send an object such as {}", place, m_example));
    }

private:
    bool countValue() {
        constexpr std::int64_t mostValues = 50'000;
        if (++m_values <= mostValues) return true;
        throw Refusal(Status::TooLarge, "too_many_inputs",
                      std::format("The body has more than {} values.", formatCount(mostValues)));
    }

    std::string_view m_example;
    std::int64_t m_values = 0;
    std::vector<std::set<std::string>> m_keys;  // of each object or list that is open
};

}

RequestJson parseBody(const std::string& body, std::string_view example) {
    // The parser would take it for the end.
    if (body.find('\0') != std::string::npos) throw badRequest("The body is not JSON in UTF-8: it has a zero byte.");
    BodyCheck check(example);
    RequestJson::sax_parse(body, &check);
    auto json = RequestJson::parse(body);
    if (!json.is_object()) throw badRequest(std::format("The body has to be an object, such as {}", example));
    return json;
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

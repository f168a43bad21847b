#pragma once

#include <any>
#include <utility>

namespace trainyard {

// A row's answer in a type that only its task knows, such as a number or a list of spans. The type needs ==.
class Annotation {
public:
    Annotation() = default;
    template <typename Value>
    static Annotation of(Value value) {
        Annotation annotation;
        annotation.m_value = std::move(value);
        annotation.m_equal = [](const std::any& first, const std::any& second) {
            return std::any_cast<const Value&>(first) == std::any_cast<const Value&>(second);
        };
        return annotation;
    }

    // Null if it is empty or holds another type.
    template <typename Value>
    const Value* as() const {
        return std::any_cast<Value>(&m_value);
    }

    bool operator==(const Annotation& other) const {
        return m_value.type() == other.m_value.type() && (!m_value.has_value() || m_equal(m_value, other.m_value));
    }

private:
    std::any m_value;
    bool (*m_equal)(const std::any&, const std::any&) = nullptr;
};

}

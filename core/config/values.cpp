#include "core/config/values.h"

#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/path_text.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// An empty text would be stored as no value, which stands for auto.
std::string spelledPrompt(const std::string& typed) {
    const auto word = lowerAscii(typed);
    if (word.empty()) return "none";
    return word == "auto" || word == "none" ? word : typed;
}

class Reader {
public:
    Reader(const Field& field, const YAML::Node& node, fs::path base)
        : m_field(field), m_node(node), m_base(std::move(base)) {}

    void read(bool& value) const {
        const auto parsed = parseBoolean(scalar());
        if (!parsed) fail("not true or false", "Use true or false");
        value = *parsed;
    }

    void read(std::int64_t& value) const {
        const auto parsed = parseInteger(scalar());
        if (!parsed) fail("not a whole number", "Use a whole number " + describe(m_field.range));
        checkRange(static_cast<double>(*parsed));
        value = *parsed;
    }

    void read(double& value) const {
        const auto parsed = parseNumber(scalar());
        if (!parsed) fail("not a number", "Write it like 0.001 or 1e-3, with a decimal point");
        checkRange(*parsed);
        value = *parsed;
    }

    void read(std::string& value) const {
        value = scalar();
        if (std::int64_t number = 0; m_field.has(Field::WholeNumbers)) {
            read(number);
            value = std::to_string(number);
        }
        if (m_field.key.ends_with("_prompt")) value = spelledPrompt(value);
        if (m_field.has(Field::Folder)) {
            const auto folder = resolvePath(value, m_base);
            std::error_code ignored;
            if (value.starts_with('.') || value.starts_with('~') || (!value.empty() && fs::exists(folder, ignored)))
                value = folder.string();
        }
        if (value.empty() && m_field.key == "generation.stop") fail("empty", "Give a text, or leave it out");
        if (m_field.choices.empty()) return;
        value = replaced(lowerAscii(trimmed(value)), "-", "_");
        if (std::ranges::count(m_field.choices, value) == 0)
            fail("not one of its choices", "Use one of " + join(m_field.choices, ", "));
    }

    void read(fs::path& value) const {
        const auto word = m_field.key == "data.corrections" ? lowerAscii(scalar()) : "";
        if (scalar().empty() || word == "auto")
            value.clear();
        else
            value = word == "none" ? fs::path(word) : resolvePath(scalar(), m_base);
    }

    void read(Column& value) const {
        const auto position = isQuoted() ? std::nullopt : parseInteger(scalar());
        if (position && *position < 0) fail("not a position", "Positions count from 0");
        value = position ? Column(*position) : Column(scalar());
    }

    template <typename T>
    void read(std::optional<T>& value) const {
        value.reset();
        if (isQuoted() || lowerAscii(scalar()) != "auto") read(value.emplace());
    }

    // A lone value counts as a list of one.
    template <typename T>
    void read(std::vector<T>& values) const {
        values.clear();
        if (!m_node.IsSequence()) {
            if (isQuoted() || lowerAscii(scalar()) != "auto" || !m_field.choices.empty()) read(values.emplace_back());
            return;
        }
        if (m_node.size() == 0) fail("empty", "List at least one value, or leave it out");
        for (const auto& item : m_node) Reader(m_field, item, m_base).read(values.emplace_back());
    }

    void read(LabelNames& value) const {
        value = {};
        if (m_node.IsSequence())
            read(value.names);
        else
            read(value.file);
    }

    void read(ClassWeights& value) const {
        value = {};
        if (m_node.IsMap()) {
            readPairs(value.byLabel);
        } else if (m_node.IsSequence()) {
            read(value.inOrder);
        } else if (m_field.key != "train.class_weights") {
            if (lowerAscii(scalar()) != "none")
                fail("not a number for each label", "Use none, a list of numbers, or {label: number}");
        } else {
            value.balanced = lowerAscii(scalar()) == "balanced";
            if (!value.balanced && lowerAscii(scalar()) != "none")
                fail("not a kind of weighting", "Use none, balanced, a list of numbers, or {label: weight}");
        }
    }

    void read(Formulas& value) const {
        if (!m_node.IsMap() && m_field.key.ends_with("_layout"))
            fail("not a set of settings", "Write it like {encoding: UTF-8}");
        if (!m_node.IsMap()) fail("not a set of named formulas", "Write it like {name: formula}");
        value.clear();
        readPairs(value);
    }

private:
    template <typename T>
    void readPairs(std::vector<std::pair<std::string, T>>& pairs) const {
        for (const auto& entry : m_node) {
            const auto name = Reader(m_field, entry.first, m_base).scalar();
            if (std::ranges::count(pairs, name, &std::pair<std::string, T>::first) > 0)
                throw InputError({.line = entry.first.Mark().line + 1,
                                  .key = m_field.key,
                                  .cause = std::format("{} has {} twice", m_field.key, inQuotes(name)),
                                  .remedy = "Delete one of the two"});
            Reader(m_field, entry.second, m_base).read(pairs.emplace_back(name, T()).second);
        }
    }

    bool isQuoted() const { return m_node.Tag() == "!" || m_node.Tag().ends_with(":str"); }

    std::string scalar() const {
        if (m_node.IsNull()) fail("missing a value", "If you mean the word null, put it in quotes");
        if (!m_node.IsScalar()) fail("not a single value", "Give one value; put text with [, { or : in quotes");
        return pathFromText(m_node.Scalar());
    }

    void checkRange(double value) const {
        const auto& range = m_field.range;
        const bool tooSmall = value < range.minimum || (range.excludesMinimum && value == range.minimum);
        const bool tooLarge = value > range.maximum || (range.excludesMaximum && value == range.maximum);
        if (!tooSmall && !tooLarge) return;
        const auto wanted =
            tooLarge && range.maximum >= 1e6 ? std::format("up to {:.0f}", range.maximum) : describe(range);
        const auto fallback = displayValue({}, m_field);
        fail(tooSmall ? "too small" : "too large",
             std::format("Use a value {}, or leave it out to get {}", wanted, fallback.empty() ? "auto" : fallback));
    }

    [[noreturn]] void fail(const std::string& fault, const std::string& remedy) const {
        const auto cause = m_node.IsScalar()
                               ? std::format("{} is {}, which is {}", m_field.key, inQuotes(m_node.Scalar()), fault)
                               : std::format("{} is {}", m_field.key, fault);
        throw InputError({.key = m_field.key, .cause = cause, .remedy = std::string(trimmed(remedy))});
    }

    const Field& m_field;
    YAML::Node m_node;
    fs::path m_base;
};

struct Writer {
    static std::string write(bool value) { return value ? "true" : "false"; }
    static std::string write(std::int64_t value) { return std::to_string(value); }
    static std::string write(const std::string& value) { return value.empty() ? "null" : yamlText(value); }
    static std::string write(const fs::path& value) { return write(value.string()); }

    static std::string write(double value) {
        const auto text = std::format("{}", value);
        // YAML 1.1 readers take 1e-05 for text unless it has a point.
        return text.find('.') == std::string::npos ? replaced(text, "e", ".0e") : text;
    }

    static std::string write(const Column& value) {
        const auto* name = std::get_if<std::string>(&value);
        if (!name) return write(std::get<std::int64_t>(value));
        return lowerAscii(*name) == "auto" ? '"' + *name + '"' : yamlText(*name);
    }

    template <typename T>
    static std::string write(const std::optional<T>& value) {
        return value ? write(*value) : "null";
    }

    template <typename T>
    static std::string write(const std::pair<std::string, T>& entry) {
        return yamlText(entry.first) + ": " + write(entry.second);
    }

    template <typename T>
    static std::string list(const std::vector<T>& values, const char* open = "[", const char* close = "]") {
        Strings parts;
        for (const auto& value : values) parts.push_back(write(value));
        return values.empty() ? "null" : open + join(parts, ", ") + close;
    }

    static std::string write(const std::vector<Column>& value) {
        return value.size() == 1 ? write(value[0]) : list(value);
    }
    static std::string write(const Strings& value) { return list(value); }
    static std::string write(const Formulas& value) { return list(value, "{", "}"); }
    static std::string write(const LabelNames& value) {
        return value.names.empty() ? write(value.file) : list(value.names);
    }

    static std::string write(const ClassWeights& value) {
        if (!value.byLabel.empty()) return list(value.byLabel, "{", "}");
        if (!value.inOrder.empty()) return list(value.inOrder);
        return value.balanced ? "balanced" : "none";
    }
};

// The table's accessors serve both reading and writing, so they take a Config that may be changed.
Slot slotOf(const Config& config, const Field& field) { return field.slot(const_cast<Config&>(config)); }

bool isInQuotes(std::string_view text) {
    return text.size() >= 2 && text.front() == text.back() && (text.front() == '"' || text.front() == '\'');
}

}

void readValue(Config& config, const Field& field, const YAML::Node& node, const fs::path& base) {
    std::visit(
        [&]<typename T>(T* value) {
            Config defaults;
            if (node.IsNull())
                *value = *std::get<T*>(field.slot(defaults));
            else
                Reader(field, node, base).read(*value);
        },
        field.slot(config));
}

std::string yamlValue(const Config& config, const Field& field) {
    if (field.has(Field::WholeNumbers)) {
        const auto& numbers = *std::get<Strings*>(slotOf(config, field));
        return numbers.empty() ? "null" : "[" + join(numbers, ", ") + "]";
    }
    return std::visit([](const auto* value) { return Writer::write(*value); }, slotOf(config, field));
}

std::string displayValue(const Config& config, const Field& field) {
    auto yaml = yamlValue(config, field);
    if (yaml == "null") return "";
    if (!isInQuotes(yaml)) return yaml;
    const auto plain = YAML::Load(yaml).Scalar();
    return typedToYaml(field, plain) == yaml && plain == trimmed(plain) ? plain : yaml;
}

std::string typedToYaml(const Field& field, const std::string& typed) {
    if (typed.empty() || typed == "null") return "null";
    if (isInQuotes(typed)) return typed;
    const Config defaults;
    const auto slot = slotOf(defaults, field);
    if (std::holds_alternative<std::string*>(slot) || std::holds_alternative<fs::path*>(slot)) return yamlText(typed);

    std::string text(trimmed(typed));
    if (text.starts_with('[') || text.starts_with('{')) return text;
    // Commas part choices and numbers, but belong to a free text.
    const bool isFreeText = field.choices.empty() && !field.has(Field::WholeNumbers);
    if (std::holds_alternative<Strings*>(slot)) return "[" + (isFreeText ? yamlText(typed) : text) + "]";
    if (std::holds_alternative<Formulas*>(slot)) return "{" + text + "}";
    const bool isSwitch = std::holds_alternative<bool*>(slot) || std::holds_alternative<std::optional<bool>*>(slot);
    return parseNumber(text) || (isSwitch && parseBoolean(text)) ? text : yamlText(text);
}

std::string yamlText(const std::string& text) {
    const auto lower = lowerAscii(text);
    const bool plain = !text.empty() && ((lower[0] >= 'a' && lower[0] <= 'z') || lower[0] == '/') &&
                       lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-./") == std::string::npos &&
                       !parseBoolean(text) && lower != "null" && lower != "y" && lower != "n";
    if (plain) return text;
    YAML::Emitter emitter;
    emitter << YAML::DoubleQuoted << pathToText(text);
    std::string quoted = emitter.c_str();
    if (pathFromText(quoted) == quoted) return quoted;
    // The characters that stand in for a name's bytes have no glyphs, so they are spelt out.
    for (int byte = 0x80; byte <= 0xff; ++byte)
        quoted =
            replaced(quoted, pathToText(std::string(1, static_cast<char>(byte))), std::format("\\U0010FE{:X}", byte));
    return quoted;
}

}

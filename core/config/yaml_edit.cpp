#include "core/config/yaml_edit.h"

#include "core/base/strings.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>

namespace trainyard {
namespace {

// yaml-cpp drops comments and reports only where a node starts, so this code finds where each node ends.
class Editor {
public:
    Editor(std::string text, std::string value)
        : m_text(std::move(text)), m_value(std::move(value)),
          m_newline(m_text.find("\r\n") == std::string::npos ? "\n" : "\r\n") {}

    std::string set(const std::string& key) {
        const auto root = YAML::Load(m_text);
        if (root.IsMap()) {
            setIn(root, key);
        } else if (!removes()) {
            if (!m_text.empty() && !m_text.ends_with('\n')) m_text += m_newline;
            m_text += blockEntry(key, 0) + m_newline;
        }
        return m_text;
    }

private:
    struct Entry {
        std::size_t start = 0;
        std::size_t afterColon = 0;
        std::size_t end = 0;
        std::size_t indent = 0;
    };

    bool removes() const { return m_value == "null"; }
    char at(std::size_t position) const { return position < m_text.size() ? m_text[position] : '\n'; }
    static bool isBlank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; }
    std::size_t lineStart(std::size_t position) const {
        return position == 0 ? 0 : m_text.rfind('\n', position - 1) + 1;
    }
    std::size_t lineEnd(std::size_t position) const {
        return std::min(m_text.find_first_of("\r\n", position), m_text.size());
    }

    std::size_t afterQuoted(std::size_t position) const {
        const char quote = at(position++);
        for (; position < m_text.size(); ++position) {
            const bool escapes =
                quote == '"' ? at(position) == '\\' : at(position) == quote && at(position + 1) == quote;
            if (escapes)
                ++position;
            else if (at(position) == quote)
                break;
        }
        return position + 1;
    }

    // Whether the line with this first character still belongs to a value under a key at `indent`.
    bool continuesBlock(std::size_t position, std::size_t indent) const {
        const auto column = position - lineStart(position);
        return column > indent || (column == indent && at(position) == '-' && isBlank(at(position + 1)));
    }

    std::size_t valueEnd(const Entry& entry, bool inFlow) const {
        auto end = entry.afterColon;
        int depth = 0;
        bool onNewLine = false;
        bool atValueStart = true;
        for (auto position = end; position < m_text.size();) {
            const char letter = at(position);
            onNewLine = onNewLine || letter == '\n';
            if (isBlank(letter) || (letter == '#' && isBlank(at(position - 1)))) {
                position = letter == '#' ? lineEnd(position) : position + 1;
                continue;
            }
            const bool leaves =
                inFlow ? letter == ',' || letter == '}' : onNewLine && !continuesBlock(position, entry.indent);
            if (depth == 0 && leaves) break;
            const bool structural = atValueStart || depth > 0;
            if (structural && (letter == '[' || letter == '{')) ++depth;
            if (depth > 0 && (letter == ']' || letter == '}')) --depth;
            const bool quoted = atValueStart && (letter == '"' || letter == '\'');
            position = end = quoted ? afterQuoted(position) : position + 1;
            atValueStart = (depth > 0 && (letter == '[' || letter == '{' || letter == ',')) ||
                           ((letter == ':' || letter == '-') && isBlank(at(position)));
            onNewLine = false;
        }
        return end;
    }

    Entry locate(const YAML::Node& key, bool inFlow) const {
        Entry entry{.start = static_cast<std::size_t>(key.Mark().pos)};
        entry.indent = entry.start - lineStart(entry.start);
        entry.afterColon = m_text.find(':', entry.start) + 1;
        entry.end = valueEnd(entry, inFlow);
        return entry;
    }

    std::string blockEntry(const std::string& key, std::size_t indent) const {
        const auto dot = key.find('.');
        const auto start = std::string(indent, ' ') + key.substr(0, dot) + ":";
        if (dot == std::string::npos) return start + " " + m_value;
        return start + m_newline + blockEntry(key.substr(dot + 1), indent + 2);
    }

    std::string flowEntry(const std::string& key) const {
        const auto dot = key.find('.');
        return key.substr(0, dot) + ": " +
               (dot == std::string::npos ? m_value : "{" + flowEntry(key.substr(dot + 1)) + "}");
    }

    void replaceValue(const Entry& entry, const std::string& value) {
        m_text.replace(entry.afterColon, entry.end - entry.afterColon, " " + value);
    }

    void remove(const Entry& entry, bool inFlow) {
        auto from = entry.start;
        auto to = m_text.find_first_not_of(" \t", entry.end);
        if (!inFlow) {
            if (at(to) != '#') {  // a comment keeps its line
                from = lineStart(entry.start);
                to = std::min(m_text.find('\n', entry.end), m_text.size() - 1) + 1;
            }
        } else if (at(to) == ',') {
            to = m_text.find_first_not_of(' ', to + 1);
        } else if (const auto before = m_text.find_last_not_of(' ', from - 1); at(before) == ',') {
            from = before;
        }
        m_text.erase(from, to - from);
    }

    void setIn(const YAML::Node& map, const std::string& key) {
        const bool inFlow = map.Style() == YAML::EmitterStyle::Flow;
        std::optional<Entry> last;
        for (const auto& child : map) {
            const auto& name = child.first.Scalar();
            const auto& entry = last.emplace(locate(child.first, inFlow));
            if (name == key) return removes() ? remove(entry, inFlow) : replaceValue(entry, m_value);
            if (!key.starts_with(name + ".")) continue;
            const auto rest = key.substr(name.size() + 1);
            if (child.second.IsMap()) return setIn(child.second, rest);
            if (removes()) return;
            if (inFlow || entry.end > entry.afterColon) return replaceValue(entry, "{" + flowEntry(rest) + "}");
            m_text.insert(lineEnd(entry.end), m_newline + blockEntry(rest, entry.indent + 2));
            return;
        }
        if (removes()) return;
        if (!last)
            m_text.insert(m_text.find('{', map.Mark().pos) + 1, flowEntry(key));
        else if (inFlow)
            m_text.insert(last->end, ", " + flowEntry(key));
        else
            m_text.insert(lineEnd(last->end), m_newline + blockEntry(key, last->indent));
    }

    std::string m_text;
    std::string m_value;
    std::string m_newline;
};

}

std::string withSetting(const std::string& text, const std::string& key, const std::string& value) {
    const std::string mark = text.starts_with("\ufeff") ? "\ufeff" : "";  // yaml-cpp's positions start after it
    return mark + Editor(text.substr(mark.size()), value).set(key);
}

}

#include "core/data/kept_lines.h"

#include "core/base/encoding.h"

#include <algorithm>

namespace trainyard {
namespace {

// Empty unless there is one for each row of the table.
Strings jsonObjectsOf(const Table& table, const std::string& text) {
    Strings objects;
    if (trimmed(text).starts_with('[')) {
        const auto list = nestsTooDeep(text) ? Json() : Json::parse(text, nullptr, false);
        if (!list.is_array() || !std::ranges::all_of(list, &Json::is_object)) return {};
        for (const auto line : table.lines) {
            if (line < 1 || line > std::ssize(list)) return {};
            objects.emplace_back(trimmed(jsonText(list[line - 1], -1)));
        }
        return objects;
    }
    const auto lines = split(text, "\n");
    for (const auto line : table.lines) {
        if (line < 1 || line > std::ssize(lines) || !spansOneObject(trimmed(lines[line - 1]))) return {};
        objects.emplace_back(trimmed(lines[line - 1]));
    }
    return objects;
}

}

std::optional<Strings> keptJsonObjects(const SourceTable& source, const CorrectedRows& rows) {
    const auto& table = source.table;
    const auto format = dataFormatOf(table.file);
    if (format != ".json" && format != ".jsonl" && format != ".ndjson") return std::nullopt;
    auto objects = jsonObjectsOf(table, withLineFeeds(readText(table.file, source.layout.encoding)));
    if (objects.size() != table.rows()) return std::nullopt;
    Strings kept;
    for (std::size_t at = 0; at < table.rows(); ++at) {
        const auto [dropped, left] = source.droppedAndKept(table.lines[at], rows);
        if (dropped > 0 && left > 0) return std::nullopt;
        if (dropped == 0) kept.push_back(std::move(objects[at]));
    }
    return kept;
}

std::string keptBlocksOfLines(const SourceTable& source, const CorrectedRows& rows) {
    const auto lines = split(withLineFeeds(readText(source.table.file, source.layout.encoding)), "\n");
    const auto isBlank = [&](std::size_t line) { return trimmed(lines[line]).empty(); };
    const auto startsRow = [&](std::size_t line) {
        return source.rowsByLine.contains(static_cast<std::int64_t>(line) + 1);
    };
    // A token may be # too, so a comment is a line that the table does not have.
    const auto isComment = [&](std::size_t line) {
        return lines[line].starts_with('#') &&
               !std::ranges::binary_search(source.table.lines, static_cast<std::int64_t>(line) + 1);
    };
    const std::size_t firstLine = lines.front().starts_with("# global.columns") ? 1 : 0;  // CoNLL-U Plus's header
    std::vector<bool> isGone(lines.size());
    for (std::size_t start = 0; start < lines.size(); ++start) {
        if (source.droppedAndKept(static_cast<std::int64_t>(start) + 1, rows).first == 0) continue;
        for (auto line = start; line > firstLine && isComment(line - 1); --line) isGone[line - 1] = true;
        auto line = start;
        do isGone[line++] = true;
        while (line < lines.size() && !isBlank(line) && !startsRow(line));
        while (line + 1 < lines.size() && isBlank(line)) isGone[line++] = true;
    }
    Strings kept;
    for (std::size_t line = 0; line < lines.size(); ++line)
        if (!isGone[line]) kept.push_back(lines[line]);
    return join(kept, "\n");
}

}

#include "core/data/columns.h"
#include "core/data/limits.h"
#include "core/data/readers/annotation_exports.h"
#include "core/data/readers/json_rows.h"
#include "core/data/readers/table_reader.h"
#include "core/data/readers/text_stream.h"

#include <format>
#include <sstream>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// Its keys are sorted. Reading keys in their own order takes quadratic time, and pandas writes one for each row.
using SortedJson = nlohmann::json;

// Reads one value from a stream of the text, and the spaces after it.
template <typename Value>
Value nextJsonValue(std::istringstream& stream, const fs::path& file) {
    const auto start = static_cast<std::size_t>(stream.tellg());
    try {
        Value value;
        stream >> value >> std::ws;
        return value;
    } catch (const Json::parse_error& error) {
        throw InputError({.file = file,
                          .line = 1 + std::ranges::count(stream.view().substr(0, start + error.byte - 1), '\n'),
                          .cause = "This is not valid JSON",
                          .remedy = "It has to be one array of rows, or a row on each line"});
    } catch (const Json::out_of_range&) {
        throw InputError({.file = file, .cause = "A number in this is out of range"});
    }
}

// A conversation, which is one row and no list of rows or of cells.
template <typename Value>
bool isListOfMessages(const Value& value) {
    const auto isMessage = [](const Value& item) {
        return (item.contains("role") && item.contains("content")) || (item.contains("from") && item.contains("value"));
    };
    return value.is_array() && !value.empty() && isMessage(value.front());
}

// A shuffled frame keeps its index, so the order of the rows is that of the first column's keys in the file.
Strings indexInFileOrder(const std::string& text) {
    Strings keys;
    int columns = 0;
    const auto noteKey = [&](int depth, SortedJson::parse_event_t event, const SortedJson& value) {
        if (event != SortedJson::parse_event_t::key) return true;
        if (depth == 1) ++columns;
        if (depth == 2 && columns == 1) keys.push_back(value.get<std::string>());
        return depth == 1;
    };
    std::ignore = SortedJson::parse(text, noteKey);
    return keys;
}

// pandas' to_json() and a data set's to_dict() write {"text": {"0": ..., "1": ...}} and {"text": [..., ...]}.
std::optional<Json> rowsOfColumns(const std::string& text, const fs::path& file) {
    std::istringstream stream(text);
    const auto object = nextJsonValue<SortedJson>(stream, file);
    if (!stream.eof() || object.empty() || !object.front().is_structured() || object.front().empty())
        return std::nullopt;
    const auto& first = object.front();
    Strings keys;
    for (const auto& [key, value] : first.items()) keys.push_back(key);
    const auto isIndex = [](const std::string& key) {
        return key.find_first_not_of("0123456789") == std::string::npos;
    };
    const auto isLikeFirst = [&](const SortedJson& column) {
        const auto has = [&](const std::string& key) { return column.is_array() || column.contains(key); };
        return column.type() == first.type() && column.size() == first.size() && std::ranges::all_of(keys, has);
    };
    const auto listsRows = [&](const char* key) {
        return object.contains(key) && !object[key].empty() && object[key].front().is_structured();
    };
    const bool wrapsRows = object.size() == 1 && first.front().is_structured() && !isListOfMessages(first.front());
    const bool holdsRows = wrapsRows || listsRows("data") || (listsRows("annotations") && !object.contains("text"));
    if (holdsRows || object.size() > 1000 || !std::ranges::all_of(keys, isIndex) ||
        !std::ranges::all_of(object, isLikeFirst))
        return std::nullopt;
    if (first.is_object()) keys = indexInFileOrder(text);
    if (keys.size() != first.size() || !std::ranges::all_of(object, isLikeFirst))
        throw InputError(
            {.file = file, .cause = "An index in this is repeated", .remedy = "Save it with orient=\"records\""});
    Json rows(keys.size(), Json::object());
    for (const auto& [name, column] : object.items())
        for (std::size_t row = 0; row < keys.size(); ++row)
            rows[row][name] = Json(column.is_array() ? column[row] : column[keys[row]]);
    return rows;
}

// A server's reply has these beside its rows.
bool isRemark(const std::string& key) { return key == "message" || key == "source"; }

// Whether some list in it, at any depth, starts with an object that has a text.
bool wrapsTexts(const Json& value) {
    if (value.is_object()) return std::ranges::any_of(value, wrapsTexts);
    if (!value.is_array() || value.empty() || !value.front().is_object()) return false;
    return std::ranges::any_of(value.front().get_ref<const Json::object_t&>(),
                               [](const auto& member) { return isTextName(member.first); });
}

struct RowList {
    Json* holder;
    std::string key;
    std::string path;  // as in result.items
};

// The lists of rows in an object or, if it has none, in the objects within it. One with a text is itself a row.
std::vector<RowList> rowListsIn(Json& object, const std::string& prefix) {
    std::vector<RowList> lists;
    for (const auto& [key, value] : object.items()) {
        if (value.is_string() && isTextName(key) && !(isRemark(key) && wrapsTexts(object))) return {};
        if (value.is_array() && !value.empty() && value.front().is_structured())
            lists.push_back({&object, key, prefix + key});
    }
    if (!lists.empty()) return lists;
    for (const auto& [key, value] : object.items())
        if (value.is_object()) std::ranges::move(rowListsIn(value, prefix + key + "."), std::back_inserter(lists));
    return lists;
}

// An object has a row under each id, or is one row with a text, or has the rows under a key, as in {"data": [...]}.
Json rowsInObject(Json object, const fs::path& file) {
    const auto isLikeFirst = [&](const Json& row) {
        return row.is_object() && !row.empty() && row.begin().key() == object.front().begin().key();
    };
    if (object.size() > 1 && std::ranges::all_of(object, isLikeFirst)) {
        auto rows = Json::array();
        for (auto& row : object) rows.push_back(std::move(row));
        return rows;
    }
    const auto lists = rowListsIn(object, "");
    if (lists.empty()) return Json::array({std::move(object)});
    Strings paths;
    for (const auto& list : lists) paths.push_back(list.path);
    if (lists.size() > 1)
        throw InputError({.file = file,
                          .cause = "This has several lists of rows: " + listOf(paths),
                          .remedy = "Save each in a file of its own"});
    auto& holder = *lists.front().holder;
    auto rows = std::move(holder[lists.front().key]);
    if (holder.contains("columns") && rows.front().is_array()) rows.insert(rows.begin(), holder["columns"]);
    return rows;
}

// jq prints one object after another, each over several lines.
Json rowsInSequence(Json first, std::istringstream& stream, const fs::path& file) {
    auto rows = Json::array();
    rows.push_back(std::move(first));
    while (!stream.eof()) rows.push_back(nextJsonValue<Json>(stream, file));
    if (!std::ranges::all_of(rows, [](const Json& row) { return row.is_object() || isListOfMessages(row); }))
        throw InputError({.file = file,
                          .cause = "This holds several JSON values, and not all are objects",
                          .remedy = "It has to be one array of rows, or a row on each line"});
    return rows;
}

Json rowsOfDocument(const std::string& text, const fs::path& file) {
    if (nestsTooDeep(text)) throw InputError({.file = file, .cause = "The JSON is nested more than 64 levels deep"});
    if (trimmed(text).starts_with('{'))
        if (auto rows = rowsOfColumns(text, file)) return std::move(*rows);
    checkJsonLinesSize(file, text, 1);
    std::istringstream stream(text);
    auto document = nextJsonValue<Json>(stream, file);
    if (!stream.eof()) return rowsInSequence(std::move(document), stream, file);
    if (!document.is_structured()) throw InputError({.file = file, .cause = "This is not a JSON array of rows"});
    return document.is_object() ? rowsInObject(std::move(document), file) : document;
}

// Rows that are lists of cells, of which the first may be a header.
Table tableOfLists(const Json& rows, const fs::path& file) {
    Table table{.file = file, .delimited = true};
    checkTableSize(file, rows.size(), rows.front().size());
    table.columns.resize(rows.front().size());
    for (const auto& row : rows) {
        table.lines.push_back(std::ssize(table.lines) + 1);
        if (!row.is_array() || row.size() != table.columns.size())
            throw InputError({.file = file,
                              .cause = std::format("Row {} is not a list of {}, as the first is", table.rows(),
                                                   countOf(table.columns.size(), "cell"))});
        for (std::size_t i = 0; i < row.size(); ++i)
            table.columns[i].cells.push_back(row[i].is_structured() ? row[i].dump() : cellText(row[i]));
    }
    return table;
}

}

Table readJsonDocument(const fs::path& file, const DataConfig& format, const ReadOptions& options) {
    checkDocumentSize(file, fs::file_size(file));
    std::string text;
    for (TextStream stream(file, format); !stream.ended(); checkDocumentSize(file, text.size()))
        stream.append(text, 1 << 20);
    if (trimmed(text).empty()) return {.file = file};
    auto rows = rowsOfDocument(withoutBareWords(text, format, options.keepsIds(format)), file);
    if (isLabelStudioExport(rows)) return tableOfLabelStudio(rows, file, options.keepsEveryRow);
    if (isSpacyCorpus(rows)) rows = rowsOfSpacyCorpus(rows);
    for (auto& row : rows)
        if (isListOfMessages(row)) row = Json{{"messages", std::move(row)}};
    if (!rows.empty() && rows.front().is_array() && !rowOfSpacyPair(rows.front())) return tableOfLists(rows, file);

    JsonRows collected(file);
    std::int64_t number = 0;
    for (auto& row : rows) {
        if (auto pair = rowOfSpacyPair(row)) row = std::move(*pair);
        if (row.is_string() || row.is_null()) row = Json{{"text", std::move(row)}};
        if (++number; !row.is_object())
            throw InputError({.file = file, .cause = std::format("Row {} is not a JSON object", number)});
        collected.add(row, number);
    }
    auto table = collected.finish();
    settleExportedAnswers(table, format);
    return table;
}

}

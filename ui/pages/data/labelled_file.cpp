#include "ui/pages/data/labelled_file.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/json.h"
#include "core/base/platform.h"
#include "core/config/values.h"
#include "core/config/yaml_edit.h"
#include "ui/common/text.h"

#include <ranges>

namespace trainyard::ui {
namespace {

constexpr const char* chooseAnotherFile = "Choose another file to keep the labels in";

std::string keyOfText(std::size_t position) {
    return position == 0 ? "text" : position == 1 ? "text_pair" : "text_" + std::to_string(position + 1);
}

Json jsonOfLabelled(const LabelledRow& row, bool multiLabel) {
    Json object;
    for (std::size_t i = 0; i < row.texts.size(); ++i) object[keyOfText(i)] = row.texts[i];
    object["label"] = multiLabel ? Json(row.labels) : Json(row.labels.at(0));
    return object;
}

LabelledRow labelledRowOf(const Json& object) {
    LabelledRow row{.texts = {requiredValue<std::string>(object, "text")}};
    while (object.contains(keyOfText(row.texts.size())))
        row.texts.push_back(requiredValue<std::string>(object, keyOfText(row.texts.size())));
    row.labels = object.at("label").is_array() ? requiredValue<Strings>(object, "label")
                                               : Strings{requiredValue<std::string>(object, "label")};
    return row;
}

}

LabelledFile::LabelledFile(std::filesystem::path file) : m_file(std::move(file)) {
    std::error_code unreachable;
    const bool exists = std::filesystem::exists(m_file, unreachable);
    if (!isWritable(resolvePath(m_file).parent_path()) || (exists && !isWritable(m_file)))
        throw InputError({.file = m_file, .cause = "This cannot be written", .remedy = chooseAnotherFile});
    if (!exists) return;
    std::int64_t number = 0;
    for (const auto& line : split(readFile(m_file), "\n")) {
        ++number;
        if (trimmed(line).empty()) continue;
        try {
            const auto object = parseJsonObject(line, m_file);
            m_earlierRows.push_back(labelledRowOf(object));
            m_isMultiLabel = m_isMultiLabel.value_or(false) || object.at("label").is_array();
        } catch (const std::exception&) {
            throw InputError({.file = m_file,
                              .line = number,
                              .cause = "This is not a JSON object with a text and a label",
                              .remedy = chooseAnotherFile});
        }
    }
}

std::filesystem::path LabelledFile::beside(const std::filesystem::path& unlabelled) {
    const auto name = unlabelled.extension() == ".gz" ? unlabelled.stem().stem() : unlabelled.stem();
    return unlabelled.parent_path() / (name.string() + ".labelled.jsonl");
}

void LabelledFile::save(const std::vector<LabelledRow>& rows, bool multiLabel) const {
    auto text = std::filesystem::exists(m_file) ? readFile(m_file) : std::string();
    if (!text.empty() && !text.ends_with('\n')) text += '\n';
    for (const auto& line : m_savedLines | std::views::reverse)
        if (const auto start = text.rfind(line); start != std::string::npos) text.erase(start, line.size());
    Strings lines;
    lines.reserve(rows.size());
    for (const auto& row : rows) text += lines.emplace_back(jsonText(jsonOfLabelled(row, multiLabel), -1));
    replaceFile(m_file, text);
    m_savedLines = std::move(lines);
}

std::string LabelledFile::configText(std::size_t textsPerRow, bool multiLabel) const {
    auto text = withSetting("", "name", yamlText(m_file.stem().string()));
    text = withSetting(text, "task", multiLabel ? "multi_label" : "single_label");
    text = withSetting(text, "data.train", yamlText(m_file.filename().string()));
    text = withSetting(text, "data.text", keyOfText(0));
    if (textsPerRow > 1) text = withSetting(text, "data.text_pair", keyOfText(1));
    text = withSetting(text, "data.label", "label");
    return withSetting(text, "train.recipe", "auto");
}

}

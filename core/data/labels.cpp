#include "core/data/labels.h"

#include "core/base/json.h"
#include "core/base/numbers.h"
#include "core/data/columns.h"

#include <format>

namespace trainyard {
namespace {

constexpr std::size_t mostLabels = 20'000;

Strings listedNames(const DataConfig& data) {
    const auto& file = data.labelNames.file;
    if (file.empty()) return data.labelNames.names;
    const auto text = readText(file, data.encoding);
    if (lowerAscii(file.extension().string()) != ".json") return labelsIn(replaced(text, "\r", "\n"), "\n");
    const auto list = Json::parse(text, nullptr, false);
    if (!list.is_array() || !std::ranges::all_of(list, &Json::is_string))
        throw InputError({.file = file, .cause = "This is not a JSON list of label names"});
    return list.get<Strings>();
}

bool isNumber(const std::string& label) { return parseNumber(label).has_value(); }

}

LabelSet settleLabels(const std::set<std::string>& seen, bool multiLabel, const DataConfig& data) {
    LabelSet labels{.names = listedNames(data), .multiLabel = multiLabel};
    std::set<std::string> listed;
    for (const auto& name : labels.names)
        if (!listed.insert(name).second)
            throw InputError({.key = "data.label_names",
                              .cause = std::format("data.label_names has {} twice", inQuotes(name)),
                              .remedy = "Delete one of the two"});
    if (labels.names.empty()) {
        labels.names.assign(seen.begin(), seen.end());
        if (std::ranges::all_of(seen, isNumber))
            std::ranges::stable_sort(labels.names, {}, [](const std::string& name) { return parseNumber(name); });
    } else {
        // With names that are numbers themselves, a number in the data could be either; it is then a name.
        labels.byPosition = std::ranges::none_of(listed, isNumber) && std::ranges::any_of(seen, isNumber);
    }
    if (labels.names.size() > mostLabels)
        throw InputError(
            {.key = "data.label",
             .cause = std::format("There are {} labels, and the limit is {}", labels.names.size(), mostLabels),
             .remedy = "Check that data.label names the right column"});
    if (labels.names.size() < (multiLabel ? 1U : 2U))
        throw InputError(
            {.key = "data.label",
             .cause = std::format("The training rows have {}, so there is nothing to tell apart",
                                  labels.names.empty() ? "no labels" : "only the label " + listOf(labels.names)),
             .remedy = "Check that data.label names the right column"});
    return labels;
}

Strings labelWarnings(const LabelSet& labels) {
    Strings warnings;
    std::map<std::string, Strings> spellings;
    for (const auto& name : labels.names) {
        const auto number = parseNumber(name);
        spellings[number ? std::format("{}", *number) : replaced(lowerAscii(name), " ", "")].push_back(name);
    }
    for (const auto& [plain, names] : spellings)
        if (names.size() > 1)
            warnings.push_back(std::format("The labels {} look alike, but count as different labels", listOf(names)));
    if (labels.multiLabel) return warnings;

    const std::set<std::string> known(labels.names.begin(), labels.names.end());
    for (const auto* separator : {",", ";", "|"}) {
        const auto joined = std::ranges::find_if(labels.names, [&](const std::string& name) {
            const auto parts = labelsIn(name, separator);
            return parts.size() > 1 &&
                   std::ranges::all_of(parts, [&](const auto& part) { return known.contains(part); });
        });
        if (joined != labels.names.end())
            warnings.push_back(
                std::format("{} counts as one label. If it is several, set data.label_separator to \"{}\"",
                            inQuotes(*joined), separator));
    }
    return warnings;
}

LabelIndex::LabelIndex(const LabelSet& labels) : m_byPosition(labels.byPosition) {
    for (const auto& name : labels.names) m_positions.emplace(name, static_cast<int>(m_positions.size()));
}

std::optional<int> LabelIndex::find(const std::string& label) const {
    if (const auto found = m_positions.find(label); found != m_positions.end()) return found->second;
    const auto position = m_byPosition ? parseInteger(label) : std::nullopt;
    if (!position || *position < 0 || *position >= std::ssize(m_positions)) return std::nullopt;
    return static_cast<int>(*position);
}

}

#include "core/data/labels.h"

#include "core/base/json.h"
#include "core/base/numbers.h"
#include "core/data/columns.h"

#include <unicode/normalizer2.h>

#include <format>

namespace trainyard {
namespace {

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

using NormalForm = const icu::Normalizer2* (*)(UErrorCode&);

std::string normalized(const std::string& text, NormalForm form) {
    UErrorCode status = U_ZERO_ERROR;
    std::string result;
    return form(status)->normalize(icu::UnicodeString::fromUTF8(text), status).toUTF8String(result);
}

// A key for finding near-duplicate labels. It ignores case, spaces, width, final punctuation and number format.
std::string likenessOf(const std::string& label) {
    const auto folded = replaced(normalized(label, icu::Normalizer2::getNFKCCasefoldInstance), " ", "");
    const auto number = parseNumber(folded);
    return number ? std::format("{}", *number) : folded.substr(0, folded.find_last_not_of(".,;") + 1);
}

// Undoes what other programs do to a label: pandas' 1.0 becomes 1, and a spreadsheet's TRUE becomes true.
// Decomposed accents, as macOS saves them, are composed (NFC).
std::string unconverted(const std::string& label) {
    if (label == "TRUE" || label == "FALSE") return lowerAscii(label);
    const auto digits = label.find_first_not_of("-0123456789");
    return digits > 0 && digits != std::string::npos && label.substr(digits) == ".0"
               ? label.substr(0, digits)
               : normalized(label, icu::Normalizer2::getNFCInstance);
}

// A key under which two spellings count as the same label.
std::string identityOf(const std::string& label) {
    const auto lower = lowerAscii(label);
    return lower == "true" || lower == "false" ? lower : unconverted(label);
}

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
        std::map<std::string, std::string> spellings;
        for (const auto& label : seen) spellings[identityOf(label)] = unconverted(label);
        for (const auto& [identity, spelling] : spellings) labels.names.push_back(spelling);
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
    return labels;
}

void checkEnoughLabels(const LabelSet& labels) {
    if (labels.names.size() < (labels.multiLabel ? 1U : 2U))
        throw InputError(
            {.key = "data.label",
             .cause = std::format("The training rows have {}, so there is nothing to tell apart",
                                  labels.names.empty() ? "no labels" : "only the label " + listOf(labels.names)),
             .remedy = "Check that data.label names the right column"});
}

Strings labelWarnings(const LabelSet& labels) {
    Strings warnings;
    std::map<std::string, Strings> spellings;
    for (const auto& name : labels.names) spellings[likenessOf(name)].push_back(name);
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

LabelIndex::LabelIndex(const LabelSet& labels) : m_count(std::ssize(labels.names)), m_byPosition(labels.byPosition) {
    for (int i = 0; i < m_count; ++i) m_positions.emplace(labels.names[i], i);
    for (int i = 0; i < m_count; ++i) m_positions.emplace(identityOf(labels.names[i]), i);
}

std::optional<int> LabelIndex::findName(const std::string& label) const {
    auto found = m_positions.find(label);
    if (found == m_positions.end()) found = m_positions.find(identityOf(label));
    return found == m_positions.end() ? std::nullopt : std::optional(found->second);
}

std::optional<int> LabelIndex::find(const std::string& label) const {
    if (const auto named = findName(label)) return named;
    const auto position = m_byPosition ? parseInteger(label) : std::nullopt;
    if (!position || *position < 0 || *position >= m_count) return std::nullopt;
    return static_cast<int>(*position);
}

}

#include "core/data/folders.h"

#include "core/base/files.h"
#include "core/data/corrections.h"
#include "core/data/documents.h"
#include "core/data/table.h"

#include <regex>
#include <set>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// What people and programs keep beside their data.
bool describesTheData(const fs::path& file) {
    static const std::set<std::string> names{"readme",  "readme.txt", "license",           "license.txt",
                                             "licence", "thumbs.db",  "dataset_info.json", "dataset_infos.json"};
    static const std::set<std::string> extensions{".md", ".yaml", ".yml", ".py", ".ini"};
    const auto name = lowerAscii(file.filename().string());
    // The last is Excel's mark of an open workbook.
    return names.contains(name) || extensions.contains(dataFormatOf(file)) || name.starts_with("~$");
}

// A loose word may also stand in an ordinary name, as in DevOps.csv or course_evaluation.csv.
enum class SplitWords { Strict, Loose };

Strings wordsOfFileName(const fs::path& path, SplitWords kind) {
    static const std::regex camelCase("([a-z])([A-Z])");
    static const std::regex suffix("(dataset|data|set|split)s? ");
    const bool isLoose = kind == SplitWords::Loose;
    auto name = path.filename().string() + " ";
    name = lowerAscii(isLoose ? std::regex_replace(name, camelCase, "$1 $2") : name);
    std::ranges::replace_if(name, [](char each) { return each < 'a' || each > 'z'; }, ' ');
    return split(isLoose ? replaced(std::regex_replace(name, suffix, " "), "d out ", "dout ") : name, " ");
}

// From a word of the name, as in reviews_test.csv or train-00000-of-00002.parquet. Empty if there are two.
std::optional<SplitName> splitNamedBy(const fs::path& path, SplitWords kind) {
    static const std::map<std::string, SplitName> strict{
        {"train", SplitName::Train},           {"training", SplitName::Train}, {"valid", SplitName::Validation},
        {"validation", SplitName::Validation}, {"val", SplitName::Validation}, {"dev", SplitName::Validation},
        {"eval", SplitName::Validation},       {"test", SplitName::Test},      {"testing", SplitName::Test}};
    static const std::map<std::string, SplitName> loose{{"evaluation", SplitName::Validation},
                                                        {"development", SplitName::Validation},
                                                        {"holdout", SplitName::Test},
                                                        {"heldout", SplitName::Test}};
    std::set<SplitName> named;
    for (const auto& word : wordsOfFileName(path, kind))
        if (strict.contains(word)) named.insert(strict.at(word));
    if (named.size() == 1) return *named.begin();
    if (!named.empty() || kind == SplitWords::Strict) return std::nullopt;
    // These count only at the end of a name, since evaluation_results.csv holds no rows to evaluate on.
    const auto name = path.filename().string();
    auto words = wordsOfFileName(name.substr(0, name.find('.')), kind);
    std::erase(words, "");
    return !words.empty() && loose.contains(words.back()) ? std::optional(loose.at(words.back())) : std::nullopt;
}

std::optional<SplitName> splitNamedBy(const fs::path& path) {
    const auto named = splitNamedBy(path, SplitWords::Strict);
    return named ? named : splitNamedBy(path, SplitWords::Loose);
}

bool holdsDocuments(const fs::path& folder) {
    auto files = visibleEntriesOf(folder);
    std::erase_if(files, [](const fs::path& file) { return !fs::is_regular_file(file); });
    return areDocuments(files);
}

// Loose names count only if no strict one does.
std::vector<fs::path> ofSplit(std::vector<fs::path> paths, SplitName wanted) {
    const auto isStrict = [&](const fs::path& path) { return splitNamedBy(path, SplitWords::Strict) == wanted; };
    const bool hasStrict = std::ranges::any_of(paths, isStrict);
    std::erase_if(paths,
                  [&](const fs::path& path) { return hasStrict ? !isStrict(path) : splitNamedBy(path) != wanted; });
    return paths;
}

// The parts of one split differ only in their numbers. train.csv and train.jsonl, or train_small.csv, are not parts.
bool areShards(const std::vector<fs::path>& files) {
    const auto pattern = [](const fs::path& file) {
        auto name = file.filename().string();
        name = name.substr(0, name.find("-of-")) + dataFormatOf(file);
        std::erase_if(name, [](char each) { return each >= '0' && each <= '9'; });
        return name;
    };
    return std::ranges::all_of(files, [&](const fs::path& file) { return pattern(file) == pattern(files.front()); });
}

fs::path pathOfSplit(const fs::path& folder, const std::vector<fs::path>& entries, SplitName wanted) {
    const auto found = ofSplit(entries, wanted);
    if (found.size() <= 1) return found.empty() ? fs::path() : found.front();
    if (fs::is_regular_file(found.front()) && areShards(found)) return folder;
    const auto isPlainlyNamed = [](const fs::path& path) {
        return path.stem().string().find_first_of("-_ ") == std::string::npos;
    };
    if (std::ranges::count_if(found, isPlainlyNamed) == 1) return *std::ranges::find_if(found, isPlainlyNamed);
    Strings names;
    for (const auto& path : found) names.push_back(path.filename().string());
    throw InputError({.file = folder,
                      .key = "data.train",
                      .cause = "This folder holds several candidates for one split: " + listOf(names),
                      .remedy = "Name the files in data.train, data.valid and data.test"});
}

std::optional<SplitPaths> splitsAmong(const fs::path& folder, const std::vector<fs::path>& entries) {
    if (!namesSplits(entries)) {
        const auto heldOut = std::ranges::find_if(entries, [](const fs::path& path) {
            return splitNamedBy(path, SplitWords::Strict).value_or(SplitName::Train) != SplitName::Train;
        });
        if (heldOut == entries.end() || fs::is_directory(*heldOut)) return std::nullopt;  // a class may be called test
        return SplitPaths{.train = folder, .trainedOnByMistake = heldOut->filename().string()};
    }
    SplitPaths splits{.train = pathOfSplit(folder, entries, SplitName::Train)};
    splits.valid = pathOfSplit(folder, entries, SplitName::Validation);
    splits.test = pathOfSplit(folder, entries, SplitName::Test);
    std::set<fs::path> used{splits.train, splits.valid, splits.test};
    for (const auto& [name, path] : {std::pair(SplitName::Train, splits.train),
                                     {SplitName::Validation, splits.valid},
                                     {SplitName::Test, splits.test}})
        if (path == folder) std::ranges::copy(ofSplit(entries, name), std::inserter(used, used.end()));
    for (const auto& entry : entries)
        if (!used.contains(entry)) splits.unused.push_back(entry.filename().string());
    return splits;
}

// What lies beside a file that is named for training may be held out under a name of its own.
std::optional<SplitPaths> pooledFilesIn(const fs::path& folder) {
    const auto files = dataFilesAt(folder);
    SplitPaths splits{.train = folder};
    for (const auto& file : files)
        if (splitNamedBy(file) != SplitName::Train) splits.pooled.push_back(file.filename().string());
    if (splits.pooled.empty() || splits.pooled.size() == files.size()) return std::nullopt;
    return splits;
}

}

bool namesSplits(const std::vector<fs::path>& paths) {
    const auto has = [&](SplitName each) { return !ofSplit(paths, each).empty(); };
    return has(SplitName::Train) && (has(SplitName::Validation) || has(SplitName::Test));
}

std::vector<fs::path> visibleEntriesOf(const fs::path& folder) {
    std::vector<fs::path> entries;
    for (const auto& entry : fs::directory_iterator(folder))
        if (const auto name = entry.path().filename().string();
            !name.starts_with('.') && name != "__MACOSX" && !isCorrectionsFile(name))
            entries.push_back(entry.path());
    std::ranges::sort(entries);
    return entries;
}

std::vector<fs::path> ownFilesOf(const fs::path& folder) {
    auto files = visibleEntriesOf(folder);
    std::erase_if(files, [](const fs::path& file) { return !fs::is_regular_file(file) || describesTheData(file); });
    return files;
}

std::vector<fs::path> subfoldersOf(const fs::path& folder) {
    auto folders = visibleEntriesOf(folder);
    std::erase_if(folders, [](const fs::path& path) { return !fs::is_directory(path); });
    return folders;
}

std::optional<SplitPaths> splitsIn(const fs::path& folder) {
    if (!fs::is_directory(folder)) return std::nullopt;
    auto files = ownFilesOf(folder);
    if (auto splits = splitsAmong(folder, files)) return splits;
    std::erase_if(files, [](const fs::path& file) { return !isDataFile(file); });
    const auto folders = subfoldersOf(folder);
    if (!files.empty() && (!namesSplits(folders) || std::ranges::any_of(files, holdsTable)))
        return pooledFilesIn(folder);
    // Classes may be called bus, test and train, or training and development.
    const auto namesNoSplit = [](const fs::path& path) { return !splitNamedBy(path, SplitWords::Strict); };
    if (namesSplits(folders) && std::ranges::any_of(folders, namesNoSplit) &&
        std::ranges::all_of(folders, holdsDocuments))
        return std::nullopt;
    if (auto splits = splitsAmong(folder, folders)) {
        for (const auto& file : files) splits->unused.push_back(file.filename().string());
        return splits;
    }
    // A clone of a hub data set keeps its files in data/.
    return folders == std::vector{folder / "data"} ? splitsAmong(folders[0], ownFilesOf(folders[0])) : std::nullopt;
}

std::vector<fs::path> dataFilesAt(const fs::path& path) {
    if (!fs::is_directory(path)) return {path};
    auto files = ownFilesOf(path);
    const auto folders = subfoldersOf(path);
    if (files.empty() && !folders.empty()) return {path};
    // Lists and notes may lie beside the folders of classes.
    if (folders.size() > 1 && std::ranges::none_of(files, holdsTable) &&
        std::ranges::count_if(folders, holdsDocuments) > 1)
        return {path};
    return files.empty() ? filesAt(path) : files;
}

std::vector<fs::path> dataFilesAt(const fs::path& path, SplitName split, const DataConfig& data) {
    if (data.readsAsFirstRelease()) {
        auto all = filesAt(path);
        if (!std::ranges::all_of(all, isCorrectionsFile)) std::erase_if(all, isCorrectionsFile);
        return all;
    }
    auto files = dataFilesAt(path);
    const auto own = namesSplits(files) ? ofSplit(files, split) : std::vector<fs::path>();
    return own.empty() ? files : own;
}

}

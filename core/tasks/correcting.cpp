#include "core/tasks/correcting.h"

#include "core/data/profile.h"
#include "core/tasks/choice.h"
#include "core/tasks/data_location.h"

#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

void warnOfTestLeaks(Dataset& dataset) {
    if (dataset.test.empty()) return;
    const auto twins = profileOf(dataset).twins;
    const auto first = std::ranges::find(twins, DuplicateRow::Kind::TestLeak, &DuplicateRow::kind);
    if (first != twins.end())
        dataset.warnings.push_back(std::format("{} of the {} test rows have the text of a training row, the first on "
                                               "line {}, so the test scores may be too high",
                                               twins.end() - first, dataset.test.size(), first->line));
}

// A coordinator reads no training file, but its configuration may name the one that the sites have.
fs::path correctionsFileFor(const Dataset& dataset, const Config& config) {
    return correctionsFileOf(config, config.coordinates() ? config.data.train : dataset.settings.train);
}

void reportCorrections(const CorrectedRows& rows, const Config& config, const fs::path& file, Dataset& dataset) {
    const auto name = config.data.storedCorrections ? "the run's own copy" : file.filename().string();
    auto counts = rows.counts();
    counts.confirmed = 0;
    if (const auto changes = describe(counts); !changes.empty())
        dataset.notes.push_back(std::format("Corrections: {}, from {}", changes, name));
    const auto& unmatched = rows.unmatched();
    if (unmatched.empty()) return;
    const auto& first = rows.corrections()[unmatched.front()];
    dataset.warnings.push_back(std::format("{}: passed over {} that the data has no row for, or has made needless. "
                                           "The first is on line {}: {}",
                                           name, countOf(unmatched.size(), "correction"), first.line, describe(first)));
}

Dataset correctedDataset(Dataset uncorrected, Corrections corrections, const Config& config, const fs::path& file) {
    const auto& task = taskNamed(uncorrected.task);
    const auto outdated = task.answerWarnings(uncorrected);
    const auto files = std::make_shared<FileRows>(fileRowsOf(std::move(uncorrected), config));
    const CorrectedRows rows(files, std::move(corrections));
    checkCanBeTrainedOn(rows, config);
    auto dataset = rows.dataset(std::move(*files).release());

    std::erase_if(dataset.warnings, [&](const std::string& each) { return std::ranges::count(outdated, each) > 0; });
    std::ranges::copy(task.answerWarnings(dataset), std::back_inserter(dataset.warnings));
    reportCorrections(rows, config, file, dataset);
    return dataset;
}

}

void checkCorrectionsAreNotData(const Config& config) {
    const auto& data = config.data;
    if (data.corrections.empty() || data.ignoresCorrections() || isCorrectionsFile(data.corrections)) return;
    std::error_code absent;
    for (const auto& path : {data.train, data.valid, data.test})
        if (fs::equivalent(path, data.corrections, absent) ||
            fs::equivalent(path, data.corrections.parent_path(), absent))
            throw config.errorAt(
                "data.corrections",
                std::format("data.corrections is {}, which would be read as data too", data.corrections.string()),
                "Name a file outside the data, or one whose name ends in .corrections.jsonl");
}

FileRows fileRowsOf(Dataset uncorrected, const Config& config) {
    const auto* task = &taskNamed(uncorrected.task);
    auto file = correctionsFileFor(uncorrected, config);
    return FileRows(std::move(uncorrected), std::move(file),
                    [task](const Example& row) { return task->storeAnnotation(row); });
}

Corrections correctionsFor(const Config& config, const fs::path& file) {
    const auto& stored = config.data.storedCorrections;
    return stored ? parseCorrections(*stored, {}) : readCorrections(file);
}

void checkCanBeTrainedOn(const CorrectedRows& rows, const Config& config) {
    if (config.coordinates()) return;
    const auto refuse = [&](const std::string& cause) {
        return InputError({.file = rows.files()->correctionsFile(),
                           .key = "data.corrections",
                           .cause = cause,
                           .remedy = "Do without some of them, or set data.corrections to none"});
    };
    const auto trained = rows.rowsOf(RowSplit::Train);
    if (trained.empty()) throw refuse("The corrections leave no row to train on");
    if (config.federation.enabled) return;  // other sites may have other answers
    const auto kind = rows.files()->answerKind();
    const auto& names = rows.labels().names;
    if ((kind == AnswerKind::Label && names.size() < 2) || (kind == AnswerKind::Labels && names.empty()))
        throw refuse(std::format("The corrections leave {}, so there is nothing to tell apart",
                                 names.empty() ? "no label" : "only the label " + listOf(names)));
    const auto isAsFirst = [&](std::size_t row) { return rows.answerOf(row) == rows.answerOf(trained.front()); };
    if (kind == AnswerKind::Number && std::ranges::all_of(trained, isAsFirst))
        throw refuse("The corrections leave every training row with the same number, so there is nothing to learn");
}

Dataset withCorrections(Dataset uncorrected, const Config& config) {
    const auto& data = config.data;
    const auto file = correctionsFileFor(uncorrected, config);
    std::error_code absent;
    if (!data.storedCorrections && !data.corrections.empty() && !file.empty() && !fs::exists(file, absent))
        throw config.errorAt("data.corrections",
                             std::format("data.corrections is {}, and there is no such file", file.string()),
                             "Correct the path, or leave it out");
    auto corrections = correctionsFor(config, file);
    if (config.coordinates())
        std::erase_if(corrections, [](const Correction& each) {
            const auto source = each.row.source;
            return each.action != Correction::Action::Rename &&
                   (source == RowSource::TrainingFile || source == RowSource::Added);
        });
    // A run stores where the hub's files are in the cache, from which these corrections could not be found again.
    if (!corrections.empty() && !data.storedCorrections && !config.coordinates() &&
        file != correctionsFileBeside(uncorrected.settings.train))
        uncorrected.settings.corrections = file;
    auto dataset = corrections.empty() ? std::move(uncorrected)
                                       : correctedDataset(std::move(uncorrected), std::move(corrections), config, file);
    warnOfTestLeaks(dataset);
    return dataset;
}

}

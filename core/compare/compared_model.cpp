#include "core/compare/compared_model.h"

#include "core/config/config_file.h"
#include "core/predict/held_out.h"
#include "core/tasks/choice.h"
#include "core/tasks/loading.h"
#include "core/train/run_corrections.h"
#include "core/train/run_data.h"

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// The run that a run's base model comes from.
std::optional<RunSummary> runOfBase(const RunSummary& run) {
    try {
        const fs::path base = configFrom(run.info.settings).model.base;
        const auto folder = isRunFolder(base) ? std::optional(base) : runOf(base);
        return folder ? std::optional(summarizeRun(*folder)) : std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

}

ComparedModel::ComparedModel(const fs::path& source, const Strings& assignments, const Watcher& watcher)
    : m_model(source, assignments, watcher) {
    if (const auto folder = runOf(m_model)) m_run = summarizeRun(*folder);
}

// A run's copy of a conversation has its earlier turns only in the annotation.
std::size_t ComparedModel::hashOf(const Example& row) const {
    auto key = likenessOf({.text = row.text, .pair = row.pair, .furtherTexts = row.furtherTexts});
    if (m_model.settings().tunesDecoder()) key += jsonText(taskNamed(m_model.task()).storeAnnotation(row), -1);
    return std::hash<std::string>()(key);
}

void ComparedModel::readRows(const Watcher& watcher) {
    if (!m_run) return;
    watcher.report({"Reading the rows of " + m_run->title()});
    readHeldOutRows();
    m_knowsTrainingRows = readTrainingRows(*m_run, m_trained, watcher) || m_crossValidated;
    if (m_crossValidated)
        for (const auto& row : m_valid) m_trained.insert(hashOf(row));
    readRowsOfBases(watcher);
}

void ComparedModel::readHeldOutRows() {
    for (const auto split : splitsOf(m_model)) {
        try {
            const bool folds = isCrossValidated(m_model, split);
            (split == Split::Test ? m_test : m_valid) =
                folds ? crossValidatedRows(m_model) : heldOutRows(m_model, split);
            m_crossValidated = m_crossValidated || folds;
        } catch (const InputError& error) {
            m_problem = error.problem();  // the other split, or a file, may still do
        }
    }
    for (const auto* rows : {&m_valid, &m_test})
        for (const auto& row : *rows) m_places.emplace(joinedSources(row), m_places.size());
}

bool ComparedModel::readTrainingRows(const RunSummary& run, Hashes& trained, const Watcher& watcher) {
    try {
        auto config = configFrom(run.info.settings);
        findMovedFiles(config, run.folder, run.info);
        // In a federation, the other sites' rows cannot be known.
        if (config.federation.enabled || !isDataOfRun(config.data.train, run.info, "train")) return false;
        config.data.storedCorrections = storedCorrectionsOf(run.folder, run.info);
        config.data.test.clear();
        if (!config.data.valid.empty()) {  // which may have gone since
            config.data.valid.clear();
            config.data.validFraction = 0;
            config.data.fold = 0;
        }
        const auto dataset = loadDataset(config, watcher);
        for (std::int64_t row = 0; row < std::ssize(dataset.train); ++row) {
            const bool wasAdded = row >= std::ssize(dataset.train) - dataset.addedRows;
            (wasAdded ? m_trainedInEveryFold : trained).insert(hashOf(dataset.train[row]));
        }
        return true;
    } catch (const InputError&) {
        return false;
    }
}

void ComparedModel::readRowsOfBases(const Watcher& watcher) {
    constexpr int mostGenerations = 16;  // runs may come from someone else, and name each other
    auto base = runOfBase(*m_run);
    for (int generation = 0; base && generation < mostGenerations; ++generation, base = runOfBase(*base))
        if (base->setting("task") == m_run->setting("task"))
            m_knowsTrainingRows = readTrainingRows(*base, m_trainedInEveryFold, watcher) && m_knowsTrainingRows;
}

const Example& ComparedModel::rowAt(std::size_t place) const {
    return place < m_valid.size() ? m_valid[place] : m_test[place - m_valid.size()];
}

// Rows with the same texts may have different labels, so one in the same split and on the same line is preferred.
std::optional<std::size_t> ComparedModel::placeOf(const Example& row, ComparedRows kind) const {
    const auto remoteness = [&](std::size_t place) {
        return std::tuple((place < m_valid.size()) == (kind == ComparedRows::Test), rowAt(place).line != row.line,
                          place);
    };
    std::optional<std::size_t> found;
    for (auto [each, end] = m_places.equal_range(joinedSources(row)); each != end; ++each)
        if (!found || remoteness(each->second) < remoteness(*found)) found = each->second;
    return found;
}

const Example* ComparedModel::ownCopyOf(const Example& row, ComparedRows kind) const {
    const auto place = kind == ComparedRows::File ? std::nullopt : placeOf(row, kind);
    return place ? &rowAt(*place) : nullptr;
}

std::optional<std::size_t> ComparedModel::foldAnswerOf(const Example& row, ComparedRows kind) const {
    if (!m_crossValidated || kind != ComparedRows::Validation) return std::nullopt;
    const auto place = placeOf(row, kind);
    return place && *place < m_valid.size() ? place : std::nullopt;
}

bool ComparedModel::isUnseen(const Example& row, ComparedRows kind) const {
    const auto hash = hashOf(row);
    if (m_trainedInEveryFold.contains(hash)) return false;
    if (foldAnswerOf(row, kind)) return true;
    if (m_trained.contains(hash)) return false;
    // Another run's held-out rows may well be among training rows that can no longer be read.
    return m_knowsTrainingRows || !m_run || kind == ComparedRows::File || placeOf(row, kind).has_value();
}

RowScores ComparedModel::score(const Examples& rows, ComparedRows kind, bool isOwn, const Watcher& watcher) {
    const auto fresh = std::make_shared<Examples>();
    std::vector<std::pair<std::size_t, std::int64_t>> placesAndLines;
    for (const auto& row : rows) {
        if (const auto place = foldAnswerOf(row, kind)) {
            placesAndLines.emplace_back(*place, row.line);
            continue;
        }
        auto& copy = fresh->emplace_back(row);
        if (!isOwn && !copy.labels.empty()) copy.labels = {0};  // this model may number them otherwise, or have fewer
    }
    RowScores scores;
    if (!fresh->empty()) scores = m_model.evaluate(fresh, watcher)->rowScores();
    if (placesAndLines.empty()) return scores;

    auto folds = evaluateHeldOut(m_model, Split::Validation, watcher)->rowScores();
    for (const auto& [place, line] : placesAndLines) scores.rows.emplace_back(folds.rows.at(place)).line = line;
    folds.rows = std::move(scores.rows);
    return folds;
}

}

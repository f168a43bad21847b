#pragma once

#include "core/predict/loaded_model.h"
#include "core/predict/prediction_table.h"

namespace trainyard {

using PredictionFormat = TableFormat;

// By the extension before any .gz; CSV if it is none of the others.
PredictionFormat predictionFormatOf(const std::filesystem::path& file);
// Throws InputError if the name promises a format that is not written. Returns a warning if it names none.
Strings checkPredictionFormat(const std::filesystem::path& file);
// Throws InputError if writing `output` would destroy `data`.
void checkKeepsData(const std::filesystem::path& data, const std::filesystem::path& output);

std::string formatPredictions(const Examples& rows, const Predictions& predictions, PredictionFormat format,
                              std::optional<double> leastConfidence = {});
// Returns how many rows were marked as unsure.
std::int64_t writePredictions(const std::filesystem::path& file, const Examples& rows, const Predictions& predictions,
                              std::optional<double> leastConfidence = {});

// Predicts a file of any size in the same memory. The file is read through first, so that a fault in its last row is
// reported before any time is spent. Errors are InputError, or Stopped.
class FilePrediction {
public:
    static constexpr std::size_t mostPreviewedRows = 200;

    // The model has to outlive it.
    FilePrediction(LoadedModel& model, std::filesystem::path data, Strings& warnings, const Watcher& watcher);

    std::int64_t rows() const { return m_rows; }
    const InputColumns& columns() const { return m_columns; }
    // It does not use the model, so any thread may call it.
    PredictionTable tableFor(const PredictionOptions& options, TableFormat format) const;
    bool hasConfidence() const { return m_noAnswers->hasConfidence(); }
    bool givesVectors() const { return m_noAnswers->vectorSize() > 0; }
    bool hasProbabilities() const { return m_noAnswers->probabilityColumns() > 0; }

    // Up to `count` rows from `first` on, among the first mostPreviewedRows.
    PredictedRows preview(std::size_t first, std::size_t count, const Watcher& watcher) const;
    // These return how many rows were marked as unsure. The file is replaced only once all is written.
    std::int64_t writeTo(TableWriter& writer, const PredictionTable& table, const Watcher& watcher) const;
    std::int64_t writeTo(const std::filesystem::path& file, const PredictionTable& table, const Watcher& watcher) const;

private:
    LoadedModel& m_model;
    std::filesystem::path m_data;
    InputColumns m_columns;
    std::shared_ptr<const Predictions> m_noAnswers;  // for the task's columns
    PredictedRows m_firstRows;                       // with no predictions
    std::int64_t m_rows = 0;
};

}

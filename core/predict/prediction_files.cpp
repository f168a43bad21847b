#include "core/predict/prediction_files.h"

#include "core/data/writers/numpy_writer.h"
#include "core/data/writers/output_checks.h"
#include "core/predict/held_out.h"
#include "core/store/comparison.h"

namespace trainyard {
namespace {

namespace fs = std::filesystem;

PredictionTable plainTableOf(const Examples& rows, const Predictions& predictions, TableFormat format,
                             std::optional<double> leastConfidence) {
    InputColumns columns;
    columns.add(rows, {});
    return {columns, predictions, {.leastConfidence = leastConfidence}, format};
}

// A checkpoint holds no paths, so they come from its run. A damaged run must not stop its model from predicting.
Strings dataOfRun(const LoadedModel& model) {
    try {
        const auto folder = runOf(model);
        if (!folder) return {};
        const auto run = summarizeRun(*folder);
        return {settingText(run, "data.train"), settingText(run, "data.valid"), settingText(run, "data.test"),
                settingText(run, "data.corpus")};
    } catch (const InputError&) {
        return {};
    }
}

void writePredictionFile(const fs::path& file, const PredictionTable& table, std::int64_t rows,
                         const std::function<void(TableWriter&)>& fill) {
    if (predictionFormatOf(file) == TableFormat::Numpy)
        writeNumpyFile(file, rows, table.columns().front().vectorSize, fill);
    else
        writeTableFile(file, table.columns(), fill);
}

void appendRows(PredictedRows& to, const Examples& rows, const std::vector<TableColumn>& part,
                const InputColumns& columns, std::size_t first, std::size_t count) {
    if (first >= rows.size()) return;
    const auto places = columns.placesOf(part);
    for (auto row = first; row < std::min(first + count, rows.size()); ++row) {
        to.rows.push_back(rows[row]);
        to.cells.push_back(columns.cellsOf(part, places, row));
    }
}

}

PredictionFormat predictionFormatOf(const fs::path& file) {
    return lowerAscii(file.extension().string()) == ".npy" ? TableFormat::Numpy : tableFormatOf(file);
}

Strings checkPredictionFormat(const fs::path& file) {
    if (predictionFormatOf(file) == TableFormat::Numpy) return {};
    try {
        return checkTableFormat(file, "predictions");
    } catch (const InputError& error) {
        auto problem = error.problem();
        problem.remedy += ". An embedding model's vectors may also go into a .npy file";
        throw InputError(problem);
    }
}

void checkKeepsData(const fs::path& data, const fs::path& output) {
    // Predictions may go into a folder of data, as they could in the first release.
    std::error_code absent;
    checkKeepsInputs(output, {fs::is_directory(data, absent) ? fs::path() : data});
}

std::string formatPredictions(const Examples& rows, const Predictions& predictions, PredictionFormat format,
                              std::optional<double> leastConfidence) {
    std::string text;
    const auto table = plainTableOf(rows, predictions, format, leastConfidence);
    const auto writer = makeTableWriter(format, table.columns(), [&](std::string_view bytes) { text += bytes; });
    writer->add(table.rowsOf(rows, {}, predictions));
    writer->finish();
    return text;
}

std::int64_t writePredictions(const fs::path& file, const Examples& rows, const Predictions& predictions,
                              std::optional<double> leastConfidence) {
    checkPredictionFormat(file);
    const auto table = plainTableOf(rows, predictions, predictionFormatOf(file), leastConfidence);
    writePredictionFile(file, table, std::ssize(rows),
                        [&](TableWriter& writer) { writer.add(table.rowsOf(rows, {}, predictions)); });
    return table.unsureRows(predictions, rows.size());
}

FilePrediction::FilePrediction(LoadedModel& model, fs::path data, Strings& warnings, const Watcher& watcher)
    : m_model(model), m_data(std::move(data)), m_columns(m_data), m_noAnswers(model.predict({})) {
    model.readTexts(m_data, warnings, [&](const Examples& rows, const std::vector<TableColumn>& part) {
        watcher.report({"Reading the data"});
        m_columns.add(rows, part);
        m_rows += std::ssize(rows);
        appendRows(m_firstRows, rows, part, m_columns, 0, mostPreviewedRows - m_firstRows.rows.size());
    });
}

PredictionTable FilePrediction::tableFor(const PredictionOptions& options, TableFormat format) const {
    return {m_columns, *m_noAnswers, options, format};
}

PredictedRows FilePrediction::preview(std::size_t first, std::size_t count, const Watcher& watcher) const {
    PredictedRows some;
    for (auto row = first; row < std::min(first + count, m_firstRows.rows.size()); ++row) {
        some.rows.push_back(m_firstRows.rows[row]);
        some.cells.push_back(m_firstRows.cells[row]);
    }
    some.predictions = m_model.predict(some.rows, watcher);
    return some;
}

std::int64_t FilePrediction::writeTo(TableWriter& writer, const PredictionTable& table, const Watcher& watcher) const {
    // A prediction holds a probability for each label.
    const auto mostRows = std::clamp<std::size_t>(200'000 / (1 + m_model.labels().names.size()), 16, 2048);
    std::int64_t done = 0;
    std::int64_t unsure = 0;
    const auto predictAndWrite = [&](const PredictedRows& some) {
        const auto showProgress = [&](const Progress& inner) {
            const auto share = inner.total > 0 ? inner.done * std::ssize(some.rows) / inner.total : 0;
            watcher.report({inner.task, done + share, m_rows});
        };
        const auto answers = m_model.predict(some.rows, {.stop = watcher.stop, .onProgress = showProgress});
        writer.add(table.rowsOf(some.rows, some.cells, *answers));
        done += std::ssize(some.rows);
        unsure += table.unsureRows(*answers, some.rows.size());
    };
    Strings reportedAlready;
    m_model.readTexts(m_data, reportedAlready, [&](const Examples& rows, const std::vector<TableColumn>& part) {
        for (std::size_t first = 0; first < rows.size(); first += mostRows) {
            PredictedRows some;
            appendRows(some, rows, part, m_columns, first, mostRows);
            predictAndWrite(some);
        }
    });
    if (done != m_rows) throw InputError({.file = m_data, .cause = "This changed while it was being predicted"});
    writer.finish();
    return unsure;
}

std::int64_t FilePrediction::writeTo(const fs::path& file, const PredictionTable& table, const Watcher& watcher) const {
    checkKeepsData(m_data, file);
    for (const auto& input : dataOfRun(m_model)) checkKeepsData(input, file);
    checkPredictionFormat(file);
    checkTableFits(file, m_rows, table.columns().size());
    std::int64_t unsure = 0;
    writePredictionFile(file, table, m_rows, [&](TableWriter& writer) { unsure = writeTo(writer, table, watcher); });
    return unsure;
}

}

#pragma once

#include "core/base/watcher.h"
#include "core/data/corrected_rows.h"

namespace trainyard {

struct CorrectedCopy {
    std::int64_t rows = 0;
    Strings warnings;
};

// Those that writeCorrectedCopy takes, such as ".csv".
const Strings& correctedCopyExtensions();
// Beside the training data, such as train-corrected.csv.
std::filesystem::path suggestedCopyPath(const FileRows& files);

// Writes the training file, or another of the data's files, with all its columns and the corrections made. It reads
// that file again, and never writes over data that the rows come from. Throws InputError, or Stopped.
CorrectedCopy writeCorrectedCopy(const CorrectedRows& rows, const std::filesystem::path& output,
                                 const Watcher& watcher = {}, RowSource source = RowSource::TrainingFile);

}

#pragma once

#include "core/base/watcher.h"
#include "core/data/corrected_rows.h"

namespace trainyard {

struct CorrectedCopy {
    std::int64_t rows = 0;
    Strings warnings;
};

// Beside the training data, such as train-corrected.csv.
std::filesystem::path suggestedCopyPath(const FileRows& files);

// Writes the training file, or another of the data's files, with all its columns and the corrections made. The name of
// `output` gives the format, as for writeTableFile. It reads the data again, and never writes over any of it.
// Throws InputError, or Stopped.
CorrectedCopy writeCorrectedCopy(const CorrectedRows& rows, const std::filesystem::path& output,
                                 const Watcher& watcher = {}, RowSource source = RowSource::TrainingFile);

}

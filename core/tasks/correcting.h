#pragma once

#include "core/data/corrected_rows.h"

// Gives a data set that has been read the corrections that its configuration asks for. Errors are InputError.
namespace trainyard {

// Throws if data.corrections names a data file, or a file that would be read with a folder's data.
void checkCorrectionsAreNotData(const Config& config);
FileRows fileRowsOf(Dataset uncorrected, const Config& config);
// DataConfig::storedCorrections, or else those in the file. None if there is no file.
Corrections correctionsFor(const Config& config, const std::filesystem::path& file);
// Throws if the corrections leave no training row, or nothing to tell apart.
void checkCanBeTrainedOn(const CorrectedRows& rows, const Config& config);
// With a note of what they change, and with the warnings that hold for the corrected rows.
Dataset withCorrections(Dataset uncorrected, const Config& config);

}

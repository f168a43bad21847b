#pragma once

#include "core/config/config.h"

// What a folder of data stands for: its files, its splits, or its classes. Errors are InputError.
namespace trainyard {

enum class SplitName { Train, Validation, Test };

// Each is a file or a folder, or empty if there is no such split.
struct SplitPaths {
    std::filesystem::path train;
    std::filesystem::path valid;
    std::filesystem::path test;
    Strings unused;                  // the names of data files that are in no split
    std::string trainedOnByMistake;  // a held-out file, in a folder with no training file to tell it from
    Strings pooled;  // files that are named for no split, and are trained on with one that is named for training
};

// Sorted, and without those that are hidden or hold corrections.
std::vector<std::filesystem::path> visibleEntriesOf(const std::filesystem::path& folder);
// The files among those, less a README and the like.
std::vector<std::filesystem::path> ownFilesOf(const std::filesystem::path& folder);
std::vector<std::filesystem::path> subfoldersOf(const std::filesystem::path& folder);

// Whether one is named for training and another for a held-out split.
bool namesSplits(const std::vector<std::filesystem::path>& paths);

// Empty unless the folder has files or folders named for a held-out split, such as test.csv or validation/, or
// other files beside one that is named for training.
// A split of several files, as in train-00000-of-00002.parquet, has the folder itself as its path.
std::optional<SplitPaths> splitsIn(const std::filesystem::path& folder);

// What is read for a path: the file, the files of a folder, or a folder of classes, which is read as one table.
std::vector<std::filesystem::path> dataFilesAt(const std::filesystem::path& path);
// The same, but of a folder of splits only the files of this split.
std::vector<std::filesystem::path> dataFilesAt(const std::filesystem::path& path, SplitName split,
                                               const DataConfig& data);

}

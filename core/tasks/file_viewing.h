#pragma once

#include "core/tasks/file_view.h"

// The parts of viewFile. Each fills in as much of the view as it can, and throws InputError where it cannot go on.
namespace trainyard {

void viewTrainingFile(FileView& view, const FileRequest& request, Extent extent, const Watcher& watcher);
void viewNewFile(FileView& view, const FileRequest& request, Extent extent, const Watcher& watcher);

// Fills in view.format. Chooses a sheet, or the delimiter of an unknown kind of text file, where reading needs one.
void settleFormat(FileView& view, const Config& unchosen);
// The table's header is settled.
void showTable(FileView& view, const Table& table);
// Throws InputError if a column that the choices name is not in the table.
void checkChosenColumns(const Table& table, const ReadingChoices& choices);
// Takes back the choices of columns, with a warning, if this is about one of them. Returns whether it was.
bool dropsChosenColumns(FileView& view, const Problem& problem);
InputError noColumnChosen(const std::string& key);

}

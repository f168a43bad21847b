#pragma once

#include <string>

class QWidget;

namespace trainyard::ui {

class DataSession;

// Asks for some labels and their new name, which merges them if they are several or it is a label already.
// `from` starts selected.
void askToRenameLabels(QWidget* parent, DataSession& session, const std::string& from = {});

}

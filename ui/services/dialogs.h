#pragma once

#include <filesystem>
#include <string>

class QString;
class QWidget;

namespace trainyard {
struct RunSummary;
}

// Questions that several pages ask.
namespace trainyard::ui {

class TrainController;

// Empty if the user cancels.
std::filesystem::path askForData(QWidget* parent, const QString& title);
// Resumes from the named checkpoint, or the newest. For a finished run it first asks how many epochs to add.
void askAndResume(QWidget* parent, TrainController& trainer, const RunSummary& run, const std::string& from = {});

}

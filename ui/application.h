#pragma once

#include <string>

namespace trainyard::ui {

// Shows the window, opens `subject` in it unless that is empty, and returns when it closes.
int runWindow(char* programName, const std::string& subject);

}

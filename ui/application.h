#pragma once

#include <string>

namespace trainyard::ui {

// Gives the QApplication its names, colours and language.
void setUpApplication();
// Shows the window, opens `target` in it unless that is empty, and returns when it closes.
int runWindow(const std::string& target);

}

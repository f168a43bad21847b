#pragma once

namespace trainyard::ui {

// Leads Qt to its plugins and to the user's settings, if their paths are not UTF-8 and so mean nothing to it. Call this
// before a QApplication is made.
void leadQtToItsFolders();

}

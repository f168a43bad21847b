#pragma once

class QWidget;

namespace trainyard::ui {

// Shows the version, with a button that opens the licences.
void showAbout(QWidget* parent);

}

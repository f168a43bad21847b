#pragma once

class QWidget;

namespace trainyard::ui {

// The version, and the way to the licences.
void showAbout(QWidget* parent);

}

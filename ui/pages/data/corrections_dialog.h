#pragma once

class QWidget;

namespace trainyard::ui {

class DataSession;

// Lists the corrections, the newest first, and lets the user remove any of them, however old.
void showCorrections(QWidget* parent, DataSession& session);

}

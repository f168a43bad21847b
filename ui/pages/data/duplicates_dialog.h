#pragma once

class QWidget;

namespace trainyard::ui {

class DataSession;

// Counts the repeats, conflicts and leaks, and drops those that the user ticks as one step.
void askToDropDuplicates(QWidget* parent, DataSession& session);

}

#pragma once

#include "core/data/corrected_rows.h"

class QWidget;

namespace trainyard::ui {

// Asks for the labels or the score that some rows should have. Empty if the user cancels.
std::optional<Strings> askForAnswer(QWidget* parent, const CorrectedRows& rows, const std::vector<std::size_t>& picked);

}

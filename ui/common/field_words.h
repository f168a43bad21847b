#pragma once

#include "core/config/fields.h"

#include <QString>

// What the form calls settings and their values, where a configuration has keys, 0, true or single_label.
namespace trainyard::ui {

// Translated, in the context "Field".
QString labelOf(const Field& field);
QString helpOf(const Field& field);
QString headingOf(const std::string& section);

// Whether the value is a metric's name.
bool namesMetric(const Field& field);
// `value` is as displayValue gives it. One that has no word of its own comes back as it is.
QString wordsFor(const Field& field, const std::string& value);
// The reverse for a field that is typed into, in any letter case: Off gives 0.
std::string valueOfWords(const Field& field, const QString& typed);
// What it means to leave the field unset, such as Automatic, None or 42.
QString unsetWords(const Field& field);
// For a value that the recipe has chosen, or that it will choose if `value` is empty.
QString chosenWords(const Field& field, const std::string& value);

}

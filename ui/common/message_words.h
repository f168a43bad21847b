#pragma once

#include "core/base/error.h"
#include "core/base/strings.h"

// Messages from core name settings by their keys, for the terminal. In the window they go by the form's words.
namespace trainyard::ui {

// Leaves alone what is in quotes, which is the user's own text, file names, and the key in key=value.
std::string inFormWords(const std::string& message);
Problem inFormWords(Problem problem);
// The setting at fault, then those that the remedy and the cause name.
Strings keysNamedIn(const Problem& problem);

}

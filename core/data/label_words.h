#pragma once

#include "core/data/examples.h"

// The labels' own names as training rows, which help a model that has seen few real ones.
namespace trainyard {

// "card_arrival" and "CardArrival" give "card arrival". Empty for a name such as "3" or "LABEL_3", which says nothing.
std::string wordsOfLabel(const std::string& name);
// One row for each label whose name has words.
Examples labelNameRows(const LabelSet& labels);

}

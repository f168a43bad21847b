#pragma once

#include "core/text/declared_step.h"

namespace trainyard {

// XLM-R's original SentencePiece file, as the model and normalizer of a tokenizer.json.
// Throws std::invalid_argument if it is damaged.
SortedJson declarationOfSentencePiece(const std::string& file);

}

#pragma once

#include "core/text/aligned_text.h"
#include "core/text/declared_step.h"
#include "core/text/segmenter.h"

#include <functional>

namespace trainyard {

using Normalizer = std::function<void(AlignedText&)>;

// Throws std::invalid_argument, naming the step or option, if it is not supported.
Normalizer makeNormalizer(const DeclaredStep& step);

// `cleanText` drops control characters, and turns all white space into spaces.
void normalizeAsBert(AlignedText& text, const WordPieceOptions& options, bool cleanText);

}

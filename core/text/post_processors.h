#pragma once

#include "core/text/declared_step.h"
#include "core/text/tokenizer.h"

namespace trainyard {

struct PostProcessing {
    SequenceTemplate layout;
    OffsetTrimming trimming = OffsetTrimming::None;
};

// Reads tokenizer.json's post_processor. Throws std::invalid_argument, naming what is not supported.
PostProcessing readPostProcessor(const SortedJson& declared);

}

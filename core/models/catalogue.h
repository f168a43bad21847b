#pragma once

#include "core/tensor/specs.h"

namespace trainyard {

// What is known of a suggested model without downloading it.
struct CatalogueEntry {
    std::string name;
    std::string languages;           // as its publisher gives them
    std::string remark;              // what sets it apart, as a sentence or two
    std::int64_t downloadBytes = 0;  // of its weights
    EncoderSpec spec;                // with its sizes and its kind of block

    // Without a head. Nothing for scratch/tiny, whose vocabulary comes from the data.
    std::optional<std::int64_t> parameters() const;
};

// The encoders, or the decoders for chat and preference, with scratch/tiny first and the default second.
const std::vector<CatalogueEntry>& modelCatalogue(bool decoders);

}

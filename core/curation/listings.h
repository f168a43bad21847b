#pragma once

#include "core/curation/audit.h"
#include "core/curation/suggestion.h"
#include "core/data/writers/table_writer.h"

// An audit and suggestions as the rows of a table.
namespace trainyard {

struct Listing {
    OutputColumns columns;
    std::size_t rows = 0;
    std::function<Strings(std::size_t row)> cellsOf;  // refers to what the listing was made of

    void addTo(TableWriter& writer) const;
    // In the format of its name. Throws InputError or Error.
    void writeTo(const std::filesystem::path& file) const;
    std::string json() const;
};

// line, text, text_pair if there is one, label, suggested, score and suspect. `audit` is auditTrainingFile's.
Listing listingOf(const Audit& audit, const CorrectedRows& rows);
// line, text, text_pair if there is one, suggested and confidence.
Listing listingOf(const std::vector<Suggestion>& suggestions, const Examples& pool, const LabelSet& labels);

}

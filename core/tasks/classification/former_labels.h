#pragma once

#include "core/data/examples.h"

#include <filesystem>
#include <functional>

namespace trainyard {

using LabelledRowReader = std::function<Examples(const LabelSet& labelsInFile, Strings& warnings)>;

// For a model whose labels were renamed or merged: reads a file that has the labels from before that, those from
// after it, or some of each. The rows come back with `labels`. Throws InputError.
Examples readByFormerNames(const LabelSet& labels, const std::filesystem::path& file, Strings& warnings,
                           const LabelledRowReader& read);

}

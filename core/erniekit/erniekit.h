#pragma once

#include "core/config/config.h"

namespace trainyard {

// An ERNIE-kit configuration, in our terms.
struct ErnieKitJob {
    Config config;                     // its notices say what has no effect here
    std::string yaml;                  // the same, with those as comments
    bool predicts = false;             // with model.base, on data.test
    std::filesystem::path output;      // the run folder, or the file of predictions
    std::filesystem::path checkpoint;  // to resume from
};

bool isErnieKitFile(const std::filesystem::path& file);
// Throws InputError for whatever can be neither honoured nor passed over.
ErnieKitJob readErnieKit(const std::filesystem::path& file);

}

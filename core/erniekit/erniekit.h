#pragma once

#include "core/config/config.h"

namespace trainyard {

// An ERNIE-kit configuration, translated into Trainyard's settings.
struct ErnieKitJob {
    Config config;                     // its notices say what has no effect here
    std::string yaml;                  // `config` as YAML, with the notices as comments
    bool predicts = false;             // with model.base, on data.test
    std::filesystem::path output;      // the run folder, or the file of predictions
    std::filesystem::path checkpoint;  // to resume from
};

bool isErnieKitFile(const std::filesystem::path& file);
// Throws InputError for a setting that is not supported and cannot safely be ignored.
ErnieKitJob readErnieKit(const std::filesystem::path& file);

}

#pragma once

#include "core/config/config.h"
#include "core/store/run_info.h"

namespace trainyard::federation {

// What the sites agree on before the first round.
struct Terms {
    Strings labels;
    Facts facts;
    std::string vocabulary;  // for scratch/tiny
    std::int64_t rounds = 0;
};

using Shapes = std::map<std::string, std::vector<std::int64_t>>;

// What comes with a site's tensors. Round 0 is first_init.
struct UploadNote {
    std::string site;
    std::int64_t round = 0;
    std::int64_t rank = 0;
    std::int64_t stepsPerRound = 0;
    std::int64_t examples = 0;
    Results metrics;
    bool willReport = false;
};

enum class Receipt { Counted, Replaced, Late };

// Each throws InputError. An id becomes part of a path, so little is let through.
void checkSiteId(const std::string& site);
// Names the first tensor that is missing, unknown or of another shape.
void checkShapes(const Shapes& given, const Shapes& expected);

}

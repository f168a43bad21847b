#pragma once

#include "core/config/config.h"
#include "core/store/run_info.h"

namespace trainyard::federation {

// What the coordinator and the sites agree on before the first round. The protocol calls it Terms.
struct FederationSpec {
    Strings labels;
    Facts facts;             // settings and hashes that have to be equal at every site
    std::string vocabulary;  // for scratch/tiny
    std::int64_t rounds = 0;
};

using Shapes = std::map<std::string, std::vector<std::int64_t>>;

// The header of a site's upload. Round 0 holds the starting weights, sent by first_init.
struct UploadInfo {
    std::string site;
    std::int64_t round = 0;
    std::int64_t rank = 0;
    std::int64_t stepsPerRound = 0;
    std::int64_t examples = 0;
    Results metrics;
    bool willReport = false;
};

enum class Receipt { Counted, Replaced, Late };

// Throws InputError. An id becomes part of a path, so only a few characters are allowed.
void checkSiteId(const std::string& site);
// Throws InputError, naming the first tensor that is missing, unknown or of another shape.
void checkShapes(const Shapes& given, const Shapes& expected);

}

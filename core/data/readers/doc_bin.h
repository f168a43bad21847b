#pragma once

#include "core/base/strings.h"

#include <cstdint>
#include <filesystem>
#include <map>

namespace trainyard {

// The parts of spaCy's DocBin that hold texts and answers. The arrays are NumPy's bytes, for all documents in turn.
struct DocBin {
    std::vector<std::uint64_t> attributes;  // what each of a token's numbers is
    std::vector<std::uint8_t> tokens;       // a uint64 for each attribute of each token
    std::vector<std::uint8_t> spaces;       // for each token, whether a space follows
    std::vector<std::uint8_t> lengths;      // an int32 for each document
    Strings strings;
    std::vector<std::map<std::string, double>> categories;  // for each document
    bool hasSpanGroups = false;
};

// Reads a .spacy file, which is MessagePack in a zlib stream. The parts' sizes are not checked against each other.
// Throws InputError.
DocBin readDocBin(const std::filesystem::path& file);

}

#pragma once

#include "core/tensor/tensor_data.h"

namespace trainyard::federation {

// Renames and transposes tensors on their way out and in. A name that it does not list travels as it is.
class NameMap {
public:
    // none, a built-in map's name, or a file. Throws InputError, as do the others if two names would become one.
    explicit NameMap(const std::string& source);

    NamedTensors outward(const NamedTensors& ours) const { return mapped(ours, &Pair::ours, &Pair::theirs); }
    NamedTensors inward(const NamedTensors& theirs) const { return mapped(theirs, &Pair::theirs, &Pair::ours); }

private:
    struct Pair {
        std::string ours;  // {N} stands for a layer's number
        std::string theirs;
        bool transposed = false;
    };

    NamedTensors mapped(const NamedTensors& tensors, std::string Pair::* from, std::string Pair::* to) const;

    std::vector<Pair> m_pairs;
};

}

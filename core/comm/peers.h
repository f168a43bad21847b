#pragma once

#include <span>
#include <string>
#include <vector>

namespace trainyard {

// The processes that train one model together. All make the same calls in the same order, from one thread at a time.
class Peers {
public:
    virtual ~Peers() = default;

    virtual int rank() const = 0;
    virtual int size() const = 0;
    // Leaves every rank with the sums of all ranks' values.
    virtual void sum(std::span<float> values) = 0;
    // Every rank's bytes, in the order of the ranks.
    virtual std::vector<std::string> gather(const std::string& bytes) = 0;
};

}

#include "core/comm/group.h"

#include <cstdlib>

namespace trainyard {
namespace {

class Alone final : public Group {
public:
    int rank() const override { return 0; }
    int size() const override { return 1; }
    void sum(std::span<float> /*values*/) override {}
    std::vector<std::string> gather(const std::string& bytes) override { return {bytes}; }
    [[noreturn]] void abort(int exitCode) override { std::_Exit(exitCode); }
};

}

Group& alone() {
    static Alone group;
    return group;
}

}

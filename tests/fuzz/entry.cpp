#include "core/base/platform.h"
#include "tests/fuzz/parsers.h"

// TRAINYARD_PARSER names the parser, and TRAINYARD_SCRATCH a folder for its files.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    using namespace trainyard;
    tests::feedParser(environmentVariable("TRAINYARD_PARSER"), {bytes, size}, environmentVariable("TRAINYARD_SCRATCH"));
    return 0;
}

#pragma once

#include "core/base/files.h"
#include "tests/support/sandbox.h"

#include <format>

namespace trainyard::tests {

// Writes SITE.yaml and its rows: the sandbox's usual ones, less those with one label.
inline std::filesystem::path siteFile(const Sandbox& sandbox, const std::string& site, const std::string& lacking,
                                      const std::string& address) {
    sandbox.configFile(60);
    auto lines = split(readFile(sandbox / "train.csv"), "\n");
    std::erase_if(lines, [&](const std::string& line) { return line.ends_with(lacking); });
    sandbox.write(site + ".csv", join(lines, "\n"));
    return sandbox.write(site + ".yaml", std::format("data: {{train: {0}.csv}}\n"
                                                     "model: {{base: scratch/tiny}}\n"
                                                     "train: {{batch_size: 4, threads: 1}}\n"
                                                     "optimizer: {{lr: 2.0e-3}}\n"
                                                     "federation: {{id: {0}, address: '{1}', patience: 60}}\n",
                                                     site, address));
}

}

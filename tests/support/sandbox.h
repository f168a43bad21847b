#pragma once

#include "core/session/session.h"

#include <QTemporaryDir>

#include <set>

namespace trainyard::tests {

// A folder that goes away, with small data and short runs in it.
class Sandbox {
public:
    ~Sandbox();

    std::filesystem::path operator/(const std::string& name) const;
    std::filesystem::path write(const std::string& name, const std::string& contents) const;

    // Writes config.yaml for scratch/tiny, with `rows` training rows of three easy labels and 12 to validate on.
    std::filesystem::path configFile(int rows = 40) const;
    Config config(const Strings& assignments = {}, int rows = 40) const;
    // Writes the same rows, and auto.yaml, which sets only the training file, scratch/tiny and one thread.
    std::filesystem::path autoConfigFile(int rows = 40) const;
    // Writes tags.csv: rows with any of three labels, of which "rare" has a tenth.
    std::filesystem::path multiLabelFile(int rows) const;
    // Writes pairs.yaml for scratch/tiny: eight words and their opposites, to train and to validate on.
    std::filesystem::path pairsConfigFile() const;
    RunSummary train(const std::string& run, const Strings& assignments = {}, const RunHooks& hooks = {},
                     int rows = 40) const;

private:
    QTemporaryDir m_folder;
};

std::set<std::string> namesIn(const std::filesystem::path& folder);
std::vector<StepEvent> stepsOf(const std::filesystem::path& run);
// All that must be equal between two runs that are the same run: each step's loss and rate, each evaluation,
// and each checkpoint's name and tensors.
Strings traceOf(const std::filesystem::path& run);
// The largest difference between the weights of two checkpoints.
double weightDistance(const std::filesystem::path& first, const std::filesystem::path& second);
// 127.0.0.1 with a port that nothing listens on.
std::string freeAddress();
// Hooks that stop the run when this many batches have been trained.
RunHooks stoppingAfter(int batches);

}

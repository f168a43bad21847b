#pragma once

#include "core/tensor/tensor_data.h"
#include "core/federation/terms.h"

#include <atomic>
#include <set>

namespace trainyard::federation {

struct RoundSummary {
    std::int64_t round = 0;
    std::int64_t examples = 0;
    double loss = 0;  // the mean of the sites', by their examples
    std::set<std::string> sites;
    std::set<std::string> reporters;
};

// A site's uploads for one round, by rank.
using SiteUploads = std::map<std::int64_t, UploadNote>;

Shapes shapesOf(const NamedTensors& tensors);
// Throws InputError, naming the first tensor that holds a NaN or an infinity.
void checkFinite(const NamedTensors& tensors);

// A coordinator's uploads and averages on disk, where a kill does not reach them and they take no memory.
class RoundFiles {
public:
    explicit RoundFiles(std::filesystem::path folder);

    std::int64_t closedRounds() const;
    RoundSummary summary(std::int64_t round) const;
    // Round 0 is the starting weights. It and the last three rounds are kept.
    std::filesystem::path average(std::int64_t round, std::int64_t rank) const;

    // A new name to receive an upload under.
    std::filesystem::path spoolFile();
    void keep(const UploadNote& note, const std::filesystem::path& spooled) const;
    std::map<std::string, SiteUploads> uploads(std::int64_t round) const;
    // Sums in double precision, in the order of the sites' ids, and has one upload open at a time.
    RoundSummary close(std::int64_t round, const std::map<std::string, SiteUploads>& sites, bool byExamples) const;

private:
    std::filesystem::path upload(const UploadNote& note, const char* extension) const;
    NamedTensors averaged(const std::vector<UploadNote>& notes, bool byExamples) const;

    std::filesystem::path m_folder;
    std::atomic<std::int64_t> m_spooled = 0;
};

std::string shardFileName(std::int64_t rank);

}

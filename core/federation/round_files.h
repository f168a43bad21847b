#pragma once

#include "core/federation/protocol.h"
#include "core/tensor/tensor_data.h"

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
using SiteUploads = std::map<std::int64_t, UploadInfo>;

Shapes shapesOf(const NamedTensors& tensors);
// Throws InputError, naming the first tensor that holds a NaN or an infinity.
void checkFinite(const NamedTensors& tensors);

// Keeps a coordinator's uploads and averages on disk, so that they survive a kill and take no memory.
class RoundFiles {
public:
    explicit RoundFiles(std::filesystem::path folder);

    std::int64_t closedRounds() const;
    RoundSummary summary(std::int64_t round) const;
    // Round 0 is the starting weights. It and the last three rounds are kept.
    std::filesystem::path average(std::int64_t round, std::int64_t rank) const;

    // A new temporary path for an upload that is being received.
    std::filesystem::path spoolFile();
    void keep(const UploadInfo& info, const std::filesystem::path& spooled) const;
    std::map<std::string, SiteUploads> uploads(std::int64_t round) const;
    // Sums in double precision, in the order of the sites' ids, and has one upload open at a time.
    RoundSummary close(std::int64_t round, const std::map<std::string, SiteUploads>& sites, bool byExamples) const;

private:
    std::filesystem::path upload(const UploadInfo& info, const char* extension) const;
    NamedTensors averaged(const std::vector<UploadInfo>& infos, bool byExamples) const;

    std::filesystem::path m_folder;
    std::atomic<std::int64_t> m_spooled = 0;
};

std::string shardFileName(std::int64_t rank);

}

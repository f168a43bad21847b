#pragma once

#include "core/curation/labelling_session.h"
#include "core/data/corrected_rows.h"
#include "ui/pages/data/labelled_file.h"

namespace trainyard::ui {

// What is to be labelled, and with what.
struct LabelRequest {
    std::filesystem::path pool;  // the file of unlabelled rows
    Strings assignments;         // how it is read, as --set takes them
    Strings names;               // besides the labels that rows have already
    Config config;
    std::shared_ptr<RowEmbedder> embedder;
    // The open data, to which the labelled rows are added. Without it they go into `output`.
    std::shared_ptr<const CorrectedRows> rows;
    std::filesystem::path output;
    bool multiLabel = false;  // unless rows that are labelled already say otherwise
};

// A row to label, with labels by name.
struct OfferedRow {
    std::int64_t row = 0;  // in the pool
    std::int64_t line = 0;
    Strings texts;
    Strings suggested;
    std::map<std::string, double> probabilities;
};

// What has been said of a row of the pool.
struct LabelStep {
    enum class Kind { Answer, Skip, Reopen };

    Kind kind = Kind::Answer;
    std::int64_t row = 0;
    Strings labels;  // they may be new
};

// The slow half of labelling, for another thread than the window's: the pool, and the probe that picks from it.
class LabelJob {
public:
    // Throws InputError or Stopped.
    LabelJob(const LabelRequest& request, const Watcher& watcher);

    const LabellingSession& session() const { return *m_session; }
    // Null if the labels go to the open data.
    const std::shared_ptr<const LabelledFile>& file() const { return m_file; }
    Strings warnings() const;

    // Learns from the steps, and gives the rows that are now most worth labelling.
    std::vector<OfferedRow> next(const std::vector<LabelStep>& steps, const Watcher& watcher);

private:
    void take(const LabelStep& step, const Watcher& watcher);
    OfferedRow offerOf(const Suggestion& suggestion) const;

    Strings m_warnings;
    Examples m_pool;
    std::shared_ptr<const LabelledFile> m_file;
    std::optional<LabellingSession> m_session;
};

// The settings that a pool is read with, before the user's choices for it.
Config settingsForPool(const Config& config, const CorrectedRows* rows);

}

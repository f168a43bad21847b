#pragma once

#include "core/base/json.h"
#include "core/base/watcher.h"
#include "core/data/table.h"

namespace trainyard {

// A configuration's training data, as the tasks look at it to tell whether it is theirs. Nothing is read until it
// is asked for, and nothing twice.
class TrainingFile {
public:
    // The configuration has to outlive it.
    explicit TrainingFile(const Config& config, Watcher watcher = {});
    // With `table`, if it is not null, in place of what path() holds. It has to outlive this too.
    TrainingFile(const Config& config, const Table* table, Watcher watcher);

    const Config& config() const { return m_config; }
    // data.train, or the first file in that folder. Empty if there is none.
    const std::filesystem::path& path() const { return m_path; }
    // The first rows of that file and others spread evenly over it, with the header not yet settled.
    // Null if it is not a table.
    const Table* sample();
    // The config.json of model.base, which may have to be downloaded. An empty object if there is none.
    const Json& baseConfig();
    // Whether the user has named a base, and it is a decoder. scratch/tiny becomes whichever kind the task needs.
    bool hasDecoderBase();

    // The whole of path(), with the header not yet settled. Throws InputError.
    Table takeTable();
    // The same for each file of data.train.
    std::vector<Table> takeTables();

private:
    const Config& m_config;
    Watcher m_watcher;
    std::filesystem::path m_path;
    bool m_sampled = false;
    std::optional<Table> m_table;
    std::optional<Table> m_sample;
    std::optional<Json> m_baseConfig;
    const Table* m_given = nullptr;
};

}

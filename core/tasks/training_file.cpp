#include "core/tasks/training_file.h"

#include "core/base/numbers.h"
#include "core/data/folders.h"
#include "core/models/model_source.h"
#include "core/store/checkpoints.h"

#include <utility>

namespace trainyard {
namespace {

// The first rows hold any title and header. The others are spread out, since files are often sorted by their answer.
Table sampleOf(const Table& table) {
    constexpr std::size_t firstRows = 50;
    constexpr std::int64_t mostRows = 2000;
    const auto stride = static_cast<std::size_t>(divideRoundingUp(std::ssize(table.lines), mostRows));
    Table sample{.file = table.file,
                 .delimited = table.delimited,
                 .hasHeader = table.hasHeader,
                 .unevenStart = table.unevenStart};
    for (const auto& column : table.columns)
        sample.columns.push_back({.name = column.name, .holdsLists = column.holdsLists});
    for (std::size_t row = 0; row < table.rows(); row += row < firstRows ? 1 : stride) {
        sample.lines.push_back(table.lines[row]);
        for (std::size_t i = 0; i < table.columns.size(); ++i)
            sample.columns[i].cells.push_back(table.columns[i].cells[row]);
    }
    return sample;
}

}

TrainingFile::TrainingFile(const Config& config, Watcher watcher) : m_config(config), m_watcher(std::move(watcher)) {
    std::error_code absent;
    if (std::filesystem::exists(config.data.train, absent))
        m_path = dataFilesAt(config.data.train, SplitName::Train, config.data).front();
}

TrainingFile::TrainingFile(const Config& config, const Table* table, Watcher watcher)
    : TrainingFile(config, std::move(watcher)) {
    m_given = table;
}

const Table* TrainingFile::sample() {
    if (!std::exchange(m_sampled, true) && !m_path.empty()) {
        try {
            if (!m_given) m_table = readTable(m_path, m_config.data);
            m_sample = sampleOf(m_given ? *m_given : *m_table);
        } catch (const InputError&) {
            return nullptr;  // the task that is chosen reads it in its own way, or reports the fault
        }
    }
    return m_sample ? &*m_sample : nullptr;
}

const Json& TrainingFile::baseConfig() {
    if (m_baseConfig) return *m_baseConfig;
    const auto& base = m_config.model.base;
    std::error_code absent;
    const bool isFolder = std::filesystem::is_directory(base, absent);
    try {
        return m_baseConfig.emplace(findModelConfig(isFolder ? modelFolderOf(base).string() : base, m_watcher));
    } catch (const InputError&) {
        return m_baseConfig.emplace(Json::object());  // a run with no checkpoint, as opening the model will say
    }
}

bool TrainingFile::hasDecoderBase() {
    if (m_config.model.base == ModelConfig().base || baseConfig().empty()) return false;
    try {
        return encoderSpecOf(baseConfig(), {}).isDecoder();
    } catch (const InputError&) {
        // Opening the model says why it cannot be used, and the data should not be refused before that.
        return baseConfig().value("architectures", Json()).dump().find("ForCausalLM") != std::string::npos;
    }
}

Table TrainingFile::takeTable() {
    if (m_given) return *m_given;
    if (m_table) return *std::exchange(m_table, std::nullopt);
    return readTable(m_path.empty() ? m_config.data.train : m_path, m_config.data);
}

std::vector<Table> TrainingFile::takeTables() {
    std::vector<Table> tables;
    for (const auto& file : dataFilesAt(m_config.data.train, SplitName::Train, m_config.data))
        tables.push_back(tables.empty() ? takeTable() : readTable(file, m_config.data));
    return tables;
}

}

#include "core/data/correction_history.h"

#include <algorithm>

namespace trainyard {

CorrectionHistory::FileStamp CorrectionHistory::stampOf(const FileRows& files) {
    std::error_code absent;
    return {std::filesystem::last_write_time(files.correctionsFile(), absent),
            std::filesystem::file_size(files.correctionsFile(), absent)};
}

std::optional<std::string> CorrectionHistory::titleOfLast(const std::vector<Step>& steps) {
    return steps.empty() ? std::nullopt : std::optional(steps.back().title);
}

void CorrectionHistory::open(std::shared_ptr<const FileRows> files) {
    const auto file = files->correctionsFile();
    const auto stamp = stampOf(*files);
    auto rows =
        std::make_shared<const CorrectedRows>(std::move(files), file.empty() ? Corrections() : readCorrections(file));
    if (!m_rows || m_rows->files()->correctionsFile() != file || m_rows->corrections() != rows->corrections()) {
        m_past.clear();
        m_future.clear();
    }
    m_rows = std::move(rows);
    m_stamp = stamp;
}

void CorrectionHistory::reload() {
    if (stampOf(*m_rows->files()) != m_stamp) open(m_rows->files());
}

void CorrectionHistory::change(const Edit& edit, std::string title) {
    reload();
    auto corrections = edit(*m_rows);
    if (corrections == m_rows->corrections()) return;
    m_past.push_back(save(std::move(corrections), std::move(title)));
    m_future.clear();
}

CorrectionHistory::Step CorrectionHistory::save(Corrections corrections, std::string title) {
    const auto& before = m_rows->corrections();
    const auto differs = std::ranges::mismatch(before, corrections).in1;
    Step back{.title = std::move(title),
              .sharedEntries = static_cast<std::size_t>(differs - before.begin()),
              .rest = {differs, before.end()}};
    auto rows = std::make_shared<const CorrectedRows>(m_rows->files(), std::move(corrections));
    rows->files()->save(rows->corrections());
    m_stamp = stampOf(*rows->files());
    m_rows = std::move(rows);
    return back;
}

void CorrectionHistory::step(std::vector<Step>& from, std::vector<Step>& to) {
    reload();
    if (from.empty()) return;
    const auto& last = from.back();
    auto corrections = m_rows->corrections();
    corrections.resize(last.sharedEntries);
    corrections.insert(corrections.end(), last.rest.begin(), last.rest.end());
    to.push_back(save(std::move(corrections), last.title));
    from.pop_back();
}

}

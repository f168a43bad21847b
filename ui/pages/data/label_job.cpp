#include "ui/pages/data/label_job.h"

#include "core/tasks/reading_choices.h"

namespace trainyard::ui {
namespace {

// Enough to go on with while the probe is refitted, however fast the keys come.
constexpr std::int64_t rowsOfferedAhead = 8;

struct KnownRows {
    LabelSet labels;
    Examples rows;
    Examples unwanted;  // not to be offered, nor learnt from
};

int positionOfLabel(Strings& names, const std::string& name) {
    const auto position = std::ranges::find(names, name) - names.begin();
    if (position == std::ssize(names)) names.push_back(name);
    return static_cast<int>(position);
}

KnownRows knownFrom(const CorrectedRows& rows, const Strings& names) {
    KnownRows known{.labels = rows.labels()};
    for (const auto& name : names) positionOfLabel(known.labels.names, name);
    for (const auto row : rows.rowsOf(RowSplit::Train)) known.rows.push_back(rows.example(row));
    // Adding a held-out row would leak it into training, and a dropped one is not wanted back.
    for (std::size_t row = 0; row < rows.size(); ++row)
        if (rows.split(row) != RowSplit::Train || rows.isDropped(row)) known.unwanted.push_back(rows.original(row));
    return known;
}

KnownRows knownFrom(const LabelledFile& file, const LabelRequest& request) {
    KnownRows known{.labels = {.names = request.names, .multiLabel = file.isMultiLabel().value_or(request.multiLabel)}};
    for (const auto& row : file.earlierRows()) {
        auto& example = known.rows.emplace_back(exampleOf(row.texts));
        for (const auto& name : row.labels) example.labels.push_back(positionOfLabel(known.labels.names, name));
        std::ranges::sort(example.labels);
    }
    return known;
}

}

Config settingsForPool(const Config& config, const CorrectedRows* rows) {
    if (!rows) return {};
    auto settings = config;
    settings.data = rows->files()->dataset().settings;
    settings.data.labelNames = {.names = rows->labels().names};
    return settings;
}

LabelJob::LabelJob(const LabelRequest& request, const Watcher& watcher) {
    watcher.report({"Reading the rows to label"});
    const auto settings = settingsWith(settingsForPool(request.config, request.rows.get()), request.assignments);
    m_pool = loadTexts(request.pool, settings, m_warnings);
    if (!request.rows) {
        if (std::error_code absent; std::filesystem::equivalent(request.pool, request.output, absent))
            throw InputError({.file = request.output,
                              .cause = "This is the file of rows to label",
                              .remedy = "Choose another file to keep the labels in"});
        m_file = std::make_shared<const LabelledFile>(request.output);
    }
    auto known = m_file ? knownFrom(*m_file, request) : knownFrom(*request.rows, request.names);
    if (known.labels.names.size() < 2)
        throw InputError(
            {.cause = "There have to be at least two labels", .remedy = "Type their names, one on a line"});
    m_session.emplace(request.embedder, std::move(known.labels), known.rows, m_pool, request.config.seed, watcher,
                      known.unwanted);
}

Strings LabelJob::warnings() const {
    auto warnings = m_warnings;
    std::ranges::copy(m_session->warnings(), std::back_inserter(warnings));
    return warnings;
}

std::vector<OfferedRow> LabelJob::next(const std::vector<LabelStep>& steps, const Watcher& watcher) {
    for (const auto& step : steps) take(step, watcher);
    const auto suggestions = m_session->next(rowsOfferedAhead, watcher);
    std::vector<OfferedRow> offers;
    offers.reserve(suggestions.size());
    for (const auto& suggestion : suggestions) offers.push_back(offerOf(suggestion));
    return offers;
}

void LabelJob::take(const LabelStep& step, const Watcher& watcher) {
    std::vector<int> labels;
    labels.reserve(step.labels.size());
    for (const auto& name : step.labels) labels.push_back(m_session->addLabel(name, watcher));
    std::ranges::sort(labels);
    switch (step.kind) {
    case LabelStep::Kind::Answer: m_session->answer(step.row, std::move(labels)); break;
    case LabelStep::Kind::Skip: m_session->skip(step.row); break;
    case LabelStep::Kind::Reopen: m_session->reopen(step.row); break;
    }
}

OfferedRow LabelJob::offerOf(const Suggestion& suggestion) const {
    const auto& names = m_session->labels().names;
    const auto& example = m_pool.at(suggestion.row);
    const auto texts = example.sources();
    OfferedRow offer{.row = suggestion.row, .line = example.line, .texts = {texts.begin(), texts.end()}};
    for (const int label : suggestion.suggested) offer.suggested.push_back(names.at(label));
    for (const auto& guess : suggestion.likeliest) offer.probabilities[names.at(guess.label)] = guess.probability;
    return offer;
}

}

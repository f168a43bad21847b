#include "core/curation/audit.h"

#include "core/curation/fold_probes.h"
#include "core/curation/neighbour_votes.h"
#include "core/data/labels.h"
#include "core/data/rarest_label.h"
#include "core/train/head_probe.h"

#include <array>
#include <format>

namespace trainyard {
namespace {

// The probes learn from no more rows than these, and then judge all.
constexpr std::int64_t mostAuditProbeRows = 20'000;
constexpr std::int64_t rowsPerJudgedPart = 4096;

double valueOfAuditedRow(const Example& row) {
    const auto* value = row.annotation.as<double>();
    return value ? *value : 0;
}

// Turns scores into targets for a probe, which a few wild ones cannot pull far.
struct TargetScale {
    double low = 0;
    double span = 1;  // of the middle nine tenths of the scores

    float targetOf(double value) const { return static_cast<float>(std::clamp((value - low) / span, -1.0, 2.0)); }
    double valueOf(float target) const { return low + span * target; }
};

TargetScale targetScaleOf(std::vector<double> values) {
    std::ranges::sort(values);
    auto tail = values.size() / 20;
    if (values[tail] == values[values.size() - 1 - tail]) tail = 0;
    const double span = values[values.size() - 1 - tail] - values[tail];
    return {.low = values[tail], .span = span > 0 ? span : 1};
}

class Auditor {
public:
    Auditor(const Examples& rows, const LabelSet& labels, RowEmbedder& embedder, std::int64_t seed,
            const Watcher& watcher)
        : m_rows(rows), m_labels(labels), m_embedder(embedder), m_watcher(watcher), m_keys(keysOf(rows, seed, watcher)),
          m_labelRows(labelCounts(rows, labels.names.size())) {
        findDistinctRows();
        if (hasScores()) m_scale = targetScaleOf(valuesOf(m_distinct));
    }

    std::vector<AuditFinding> findings() {
        fit(rowsToFit());
        const auto ofDistinct = hasScores() ? judgeScores() : judgeLabelledRows();
        std::vector<AuditFinding> all;
        all.reserve(m_rows.size());
        for (std::int64_t row = 0; row < std::ssize(m_rows); ++row)
            all.emplace_back(ofDistinct[m_placeInDistinct[row]]).row = row;
        return all;
    }

private:
    bool hasScores() const { return m_labels.names.empty(); }
    std::int64_t outputs() const { return hasScores() ? 1 : std::ssize(m_labels.names); }
    int groupOf(std::int64_t row) const { return rarestLabel(m_rows[row].labels, m_labelRows); }

    template <typename Get>
    static auto eachOf(std::span<const std::int64_t> rows, const Get& get) {
        std::vector<decltype(get(0))> values(rows.size());
        std::ranges::transform(rows, values.begin(), get);
        return values;
    }
    std::vector<TextKey> keysAt(std::span<const std::int64_t> rows) const {
        return eachOf(rows, [&](std::int64_t row) { return m_keys[row]; });
    }
    std::vector<double> valuesOf(std::span<const std::int64_t> rows) const {
        return eachOf(rows, [&](std::int64_t row) { return valueOfAuditedRow(m_rows[row]); });
    }

    // Rows with the same text and answer are one. Their order is the keys', and so not the file's.
    void findDistinctRows() {
        auto order = rowOrder(std::ssize(m_rows), 0, 0, false);
        std::ranges::sort(order, [&](std::int64_t first, std::int64_t second) {
            if (m_keys[first] != m_keys[second]) return m_keys[first] < m_keys[second];
            return std::tuple(answerOf(first), m_rows[first].sources()) <
                   std::tuple(answerOf(second), m_rows[second].sources());
        });
        m_placeInDistinct.resize(m_rows.size());
        std::int64_t texts = 0;
        for (const auto row : order) {
            const bool isNewText = m_distinct.empty() || m_keys[row] != m_keys[m_distinct.back()];
            if (isNewText || answerOf(row) != answerOf(m_distinct.back())) m_distinct.push_back(row);
            m_placeInDistinct[row] = m_distinct.size() - 1;
            texts += isNewText ? 1 : 0;
        }
        if (texts < FoldProbes::mostFolds)
            throw InputError({.cause = std::format("An audit needs at least {} different texts, and this data has {}",
                                                   FoldProbes::mostFolds, texts),
                              .remedy = "Label more rows first"});
    }

    std::pair<const std::vector<int>&, double> answerOf(std::int64_t row) const {
        return {m_rows[row].labels, valueOfAuditedRow(m_rows[row])};
    }

    // Of very many rows a sample, in which a rare label keeps enough to be learnt. Every text's first row comes before
    // any that only gives it another answer, so the sample has texts for all folds.
    RowNumbers rowsToFit() const {
        if (std::ssize(m_distinct) <= mostAuditProbeRows) return m_distinct;
        const auto leastPerLabel = std::min<std::int64_t>(100, mostAuditProbeRows / 2 / outputs());
        std::map<int, std::int64_t> taken;
        std::array<RowNumbers, 3> byPriority;
        for (std::size_t i = 0; i < m_distinct.size(); ++i) {
            const auto row = m_distinct[i];
            if (i > 0 && m_keys[row] == m_keys[m_distinct[i - 1]])
                byPriority[2].push_back(row);
            else
                byPriority[++taken[groupOf(row)] > leastPerLabel ? 1 : 0].push_back(row);
        }
        RowNumbers rows;
        for (const auto& each : byPriority) rows.insert(rows.end(), each.begin(), each.end());
        rows.resize(mostAuditProbeRows);
        std::ranges::stable_sort(rows, {}, [&](std::int64_t row) { return m_keys[row]; });
        return rows;
    }

    void fit(const RowNumbers& rows) {
        const auto vectors = m_embedder.vectorsOf(m_rows, rows, m_watcher);
        LabelledVectors data{.width = vectors.width,
                             .outputs = outputs(),
                             .vectors = vectors.values,
                             .targets = std::vector<float>(rows.size() * outputs())};
        for (std::size_t i = 0; i < rows.size(); ++i) {
            if (hasScores()) data.targets[i] = m_scale.targetOf(valueOfAuditedRow(m_rows[rows[i]]));
            for (const int label : m_rows[rows[i]].labels) data.targets[i * outputs() + label] = 1;
        }
        const auto keys = keysAt(rows);
        const auto groups = eachOf(rows, [&](std::int64_t row) { return groupOf(row); });
        const LossSpec loss{.multiLabel = m_labels.multiLabel,
                            .kind = hasScores() ? LossKind::SquaredError : LossKind::CrossEntropy};
        m_probes.emplace(data, keys, groups, loss, m_watcher);
        if (!hasScores() && !m_labels.multiLabel)
            m_votes.emplace(vectors, keys, groups, m_probes->heldOutLogits(vectors, keys), m_watcher);
    }

    // Calls `take` with each distinct row and its held-out logits, in order.
    void forEachPrediction(const std::function<void(const Example&, std::span<float>)>& take) const {
        const auto count = std::ssize(m_distinct);
        for (std::int64_t first = 0; first < count; first += rowsPerJudgedPart) {
            const Watcher ofPart{.stop = m_watcher.stop, .onProgress = [&](const Progress& /*inner*/) {
                                     m_watcher.report({"Judging the rows", first, count});
                                 }};
            const auto rows = std::span(m_distinct).subspan(first, std::min(rowsPerJudgedPart, count - first));
            const auto vectors = m_embedder.vectorsOf(m_rows, rows, ofPart);
            const auto keys = keysAt(rows);
            auto logits = m_probes->heldOutLogits(vectors, keys);
            if (m_votes) m_votes->addTo(logits, vectors, keys, ofPart);
            for (std::size_t i = 0; i < rows.size(); ++i)
                take(m_rows[rows[i]], std::span(logits).subspan(i * outputs(), outputs()));
        }
    }

    std::vector<AuditFinding> judgeLabelledRows() const {
        std::vector<double> rates(m_labelRows.begin(), m_labelRows.end());
        for (double& rate : rates) rate /= static_cast<double>(m_rows.size());
        const bool mayHaveNone = std::ranges::any_of(m_rows, [](const Example& row) { return row.labels.empty(); });
        std::vector<AuditFinding> findings;
        forEachPrediction([&](const Example& row, std::span<float> values) {
            toProbabilities(values, m_labels.multiLabel);
            findings.push_back(m_labels.multiLabel ? judgeLabels(row.labels, values, rates, mayHaveNone)
                                                   : judgeLabel(row.labels.front(), values));
        });
        return findings;
    }

    std::vector<AuditFinding> judgeScores() const {
        std::vector<double> predicted;
        forEachPrediction(
            [&](const Example& /*row*/, std::span<float> logits) { predicted.push_back(m_scale.valueOf(logits[0])); });
        return judgeValues(valuesOf(m_distinct), predicted);
    }

    const Examples& m_rows;
    const LabelSet& m_labels;
    RowEmbedder& m_embedder;
    const Watcher& m_watcher;
    std::vector<TextKey> m_keys;
    std::vector<std::int64_t> m_labelRows;
    RowNumbers m_distinct;
    std::vector<std::size_t> m_placeInDistinct;  // by row
    TargetScale m_scale;
    std::optional<FoldProbes> m_probes;
    std::optional<NeighbourVotes> m_votes;
};

void checkAuditedRows(const Examples& rows, const LabelSet& labels) {
    if (labels.names.size() > mostProbedLabels)
        throw InputError({.cause = std::format("This data has {} labels, and an audit takes at most {}",
                                               labels.names.size(), mostProbedLabels),
                          .remedy = "Check that data.label names the right column, or audit a part of the data"});
    if (!labels.names.empty()) checkEnoughLabels(labels);
    const auto hasAnswer = [&](const Example& row) {
        if (labels.names.empty()) return row.annotation.as<double>() != nullptr;
        return labels.multiLabel || row.labels.size() == 1;
    };
    if (!std::ranges::all_of(rows, hasAnswer))
        throw InputError({.cause = "An audit needs a label or a score in every row"});
}

Strings warningsOfScarceLabels(const Examples& rows, const LabelSet& labels) {
    constexpr std::int64_t fewestToLearn = 3;
    const auto counts = labelCounts(rows, labels.names.size());
    Strings scarce;
    for (std::size_t label = 0; label < counts.size(); ++label)
        if (counts[label] > 0 && counts[label] < fewestToLearn) scarce.push_back(labels.names[label]);
    if (scarce.empty()) return {};
    return {std::format("A label with fewer than {} rows cannot be learnt from the others, so its rows may look wrong "
                        "though they are right: {}",
                        fewestToLearn, listOf(scarce))};
}

// In the file's order, and then the added ones.
std::vector<std::size_t> rowsOfTrainingFile(const CorrectedRows& rows) {
    std::vector<std::size_t> numbers;
    for (std::size_t row = 0; row < rows.size(); ++row)
        if (!rows.isDropped(row) && (rows.isAdded(row) || rows.files()->source(row) == RowSource::TrainingFile))
            numbers.push_back(row);
    std::ranges::stable_sort(numbers, {},
                             [&](std::size_t row) { return std::pair(rows.isAdded(row), rows.original(row).line); });
    return numbers;
}

}

bool canAudit(const std::string& task) {
    return task == "single_label" || task == "multi_label" || task == "regression";
}

void checkCanAudit(const std::string& task) {
    if (canAudit(task)) return;
    throw InputError(
        {.cause = std::format("An audit judges a row's labels or its score, and the task {} has neither", task),
         .remedy = "It is for the tasks single_label, multi_label and regression"});
}

Audit auditRows(const Examples& rows, const LabelSet& labels, RowEmbedder& embedder, std::int64_t seed,
                const Watcher& watcher) {
    checkAuditedRows(rows, labels);
    Audit audit{.findings = Auditor(rows, labels, embedder, seed, watcher).findings(),
                .warnings = embedder.warningsAbout(rows, watcher)};
    std::ranges::stable_sort(audit.findings, std::greater(),
                             [](const AuditFinding& finding) { return std::pair(finding.isSuspect, finding.score); });
    audit.suspects = std::ranges::count(audit.findings, true, &AuditFinding::isSuspect);
    std::ranges::move(warningsOfScarceLabels(rows, labels), std::back_inserter(audit.warnings));
    if (embedder.isFineTuned(watcher))
        audit.warnings.emplace_back("model.base is a trained model. If it trained on these rows it has learnt their "
                                    "labels, wrong ones too, and the model that it started from finds more of them");
    return audit;
}

Audit auditTrainingFile(const CorrectedRows& rows, RowEmbedder& embedder, std::int64_t seed, const Watcher& watcher) {
    checkCanAudit(rows.files()->dataset().task);
    const auto numbers = rowsOfTrainingFile(rows);
    Examples examples;
    examples.reserve(numbers.size());
    for (const auto row : numbers) examples.push_back(rows.example(row));
    auto audit = auditRows(examples, rows.labels(), embedder, seed, watcher);
    for (auto& finding : audit.findings) finding.row = static_cast<std::int64_t>(numbers[finding.row]);
    std::erase_if(audit.findings, [&](const AuditFinding& finding) {
        return rows.isAdded(finding.row) || rows.isReviewed(finding.row);
    });
    audit.suspects = std::ranges::count(audit.findings, true, &AuditFinding::isSuspect);
    return audit;
}

}

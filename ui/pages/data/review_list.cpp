#include "ui/pages/data/review_list.h"

#include "core/base/numbers.h"
#include "core/curation/audit.h"

#include <format>

namespace trainyard::ui {
namespace {

// Auditing again lists the next ones.
constexpr std::size_t mostReviewItems = 10'000;

Strings suggestionOf(const AuditFinding& finding, const LabelSet& labels) {
    // Further digits of a predicted score would be noise in the user's data.
    if (labels.names.empty())
        return {std::format("{}", parseNumber(std::format("{:.3g}", finding.suggestedValue)).value_or(0))};
    Strings names;
    names.reserve(finding.suggested.size());
    for (const int label : finding.suggested) names.push_back(labels.names.at(label));
    return names;
}

ReviewItem reviewItemOf(const AuditFinding& finding, const CorrectedRows& rows, std::size_t row) {
    const auto texts = rows.original(row).sources();
    ReviewItem item{.row = row,
                    .texts = {texts.begin(), texts.end()},
                    .score = finding.score,
                    .isSuspect = finding.isSuspect,
                    .had = rows.answerOf(row)};
    item.suggested = finding.isSuspect ? suggestionOf(finding, rows.labels()) : item.had;
    for (const auto& guess : finding.likeliest)
        item.probabilities[rows.labels().names.at(guess.label)] = guess.probability;
    return item;
}

}

ReviewList listForReview(const CorrectedRows& rows, RowEmbedder& embedder, std::int64_t seed, const Watcher& watcher) {
    const auto audit = auditTrainingFile(rows, embedder, seed, watcher);
    ReviewList list{
        .rowsAudited = audit.findings.size(), .renames = renamesIn(rows.corrections()), .warnings = audit.warnings};
    std::vector<bool> isListed(rows.size());
    for (const auto& finding : audit.findings) {
        const auto row = static_cast<std::size_t>(finding.row);
        if (list.items.size() == mostReviewItems) break;
        if (isListed[row]) continue;
        auto item = reviewItemOf(finding, rows, row);
        const auto identical = rows.find(rows.key(row));
        for (const auto copy : identical) isListed[copy] = true;
        item.copies = std::ranges::count_if(identical, [&](std::size_t copy) { return !rows.isDropped(copy); });
        list.items.push_back(std::move(item));
    }
    return list;
}

Corrections renamesIn(const Corrections& corrections) {
    Corrections renames;
    std::ranges::copy_if(corrections, std::back_inserter(renames),
                         [](const Correction& each) { return each.action == Correction::Action::Rename; });
    return renames;
}

bool isSameAnswer(Strings first, Strings second, AnswerKind kind) {
    if (kind == AnswerKind::Number && first.size() == 1 && second.size() == 1)
        return parseNumber(first.front()) == parseNumber(second.front());
    std::ranges::sort(first);
    std::ranges::sort(second);
    return first == second;
}

}

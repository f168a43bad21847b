#include "core/tasks/entities/predictions.h"

#include <algorithm>
#include <format>

namespace trainyard {
namespace {

RowAnswer answerOfEntities(const Entities& entities, std::string_view text) {
    RowAnswer answer;
    Strings shown;
    shown.reserve(entities.size());
    for (const auto& entity : entities) {
        shown.push_back(std::format("{} ({})", entity.range.of(text), entity.type));
        answer.spans.push_back(std::format("{}-{}:{}", entity.range.begin, entity.range.end, entity.type));
    }
    answer.text = join(shown, ", ");
    std::ranges::sort(answer.spans);
    return answer;
}

}

RowScores EntityScoreReport::rowScores() const {
    RowScores scores{.metrics = {pooledF1Metric("f1", &RowAnswer::spans)},
                     .merit = [](const AnsweredRow& row) { return overlapF1(row.truth.spans, row.predicted.spans); }};
    scores.rows.reserve(m_report.rows.size());
    for (const auto& row : m_report.rows)
        scores.rows.push_back({.line = row.line,
                               .text = row.text,
                               .truth = answerOfEntities(row.truth, row.text),
                               .predicted = answerOfEntities(row.predicted, row.text)});
    return scores;
}

}

#pragma once

#include "core/tasks/generation/generator.h"
#include "core/tasks/task_predictor.h"

namespace trainyard {

class GeneratedTexts final : public Predictions {
public:
    explicit GeneratedTexts(Strings texts) : m_texts(std::move(texts)) {}

    const Strings& texts() const { return m_texts; }

    void addKeys(std::size_t row, Json& object) const override { object["output"] = m_texts[row]; }
    Strings columns() const override { return {"output"}; }
    Strings cells(std::size_t row) const override { return {m_texts[row]}; }
    std::string summary(std::size_t row) const override { return replaced(m_texts[row], "\n", " "); }

private:
    Strings m_texts;
};

class GenerationReport final : public ScoreReport {
public:
    explicit GenerationReport(WritingReport report) : m_report(std::move(report)) {}

    const WritingReport& report() const { return m_report; }

    Results metrics() const override { return m_report.metrics; }
    Json json() const override { return toJson(m_report); }
    std::string text() const override;
    RowScores rowScores() const override { return rowScoresOfWritings(m_report.writings, "rougeL"); }

private:
    WritingReport m_report;
};

}

#pragma once

#include "core/tasks/entities/report.h"
#include "ui/tasks/entities/highlight_table.h"
#include "ui/tasks/task_view.h"

class QComboBox;

namespace trainyard::ui {

// Each type's scores, above the mistakes. Choosing a type or a kind of mistake filters them.
class EntityAnalysis final : public AnalysisView {
    Q_OBJECT

public:
    EntityAnalysis();

    QList<Tab> tabs() const override { return {{.title = tr("Types and &Mistakes"), .page = m_page}}; }
    void setModel(const LoadedModel& model) override;
    void present(std::shared_ptr<const ScoreReport> report) override;
    void showNothing(const QString& reason) override;
    QStringList figures() const override;

private:
    void showTypes();
    void showMistakes();

    std::shared_ptr<const EntityReport> m_report;
    TypeColours m_colours;
    TableOf<TypeScore>* m_types;  // the first row is of all types, and has no name
    QLabel* m_mistakesTitle;
    QComboBox* m_kind;
    HighlightTable* m_mistakes;
    QWidget* m_page = nullptr;
};

}

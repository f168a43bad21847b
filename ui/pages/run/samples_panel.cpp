#include "ui/pages/run/samples_panel.h"

#include "ui/common/writing_table.h"

#include <QComboBox>
#include <QVBoxLayout>

namespace trainyard::ui {

SamplesPanel::SamplesPanel() : m_evaluation(new QComboBox), m_table(new WritingTable("samples", tr("Samples"))) {
    m_evaluation->setObjectName("sampledEvaluation");
    m_evaluation->setAccessibleName(tr("Evaluation"));
    m_evaluation->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_table->setEmptyState(tr("Outputs appear here at each evaluation."));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_table);
    connect(m_evaluation, &QComboBox::currentIndexChanged, this, &SamplesPanel::showChosen);
}

QWidget* SamplesPanel::controls() const { return m_evaluation; }

void SamplesPanel::present(const std::shared_ptr<const History>& history) {
    if (std::exchange(m_history, history) != history) m_evaluation->clear();
    if (!history) return;
    const bool followsLatest = m_evaluation->currentIndex() == m_evaluation->count() - 1;
    while (m_evaluation->count() < std::ssize(history->samples())) {
        const auto& next = history->samples()[m_evaluation->count()];
        m_evaluation->addItem(next.isTest ? tr("Test rows") : tr("Epoch %1, step %L2").arg(next.epoch).arg(next.step));
    }
    if (followsLatest) m_evaluation->setCurrentIndex(m_evaluation->count() - 1);
}

void SamplesPanel::showChosen() {
    const int chosen = m_evaluation->currentIndex();
    m_table->present(chosen < 0 ? std::vector<Writing>() : m_history->samples().at(chosen).samples);
}

}

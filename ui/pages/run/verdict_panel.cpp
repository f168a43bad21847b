#include "ui/pages/run/verdict_panel.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QPushButton>

namespace trainyard::ui {

VerdictPanel::VerdictPanel()
    : m_headline(wrapping(makeLabel({}, Tone::Heading))), m_details(wrapping(makeLabel())), m_button(new QPushButton),
      m_review(new QPushButton(tr("Review Labels"))), m_compare(new QPushButton(tr("Did It Help?"))) {
    setObjectName("verdict");
    setFrameShape(QFrame::StyledPanel);
    m_headline->setObjectName("verdictHeadline");
    m_details->setObjectName("verdictDetails");
    m_button->setObjectName("nextStep");
    m_review->setObjectName("reviewLabels");
    m_review->setToolTip(tr("Find the training rows whose labels are most likely wrong"));
    m_compare->setObjectName("compareCorrected");
    m_compare->setToolTip(tr("This run used your corrections. Compare it with the run before it"));
    auto* texts = new QVBoxLayout;
    texts->setSpacing(2);
    for (auto* label : {m_headline, m_details}) {
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
        texts->addWidget(label);
    }
    auto* layout = new QHBoxLayout(this);
    layout->addLayout(texts, 1);
    for (auto* button : {m_compare, m_review, m_button}) layout->addWidget(button, 0, Qt::AlignBottom);
    connect(m_review, &QPushButton::clicked, this, &VerdictPanel::reviewWanted);
    connect(m_compare, &QPushButton::clicked, this, &VerdictPanel::comparisonWanted);
    connect(m_button, &QPushButton::clicked, this, [this] { emit stepWanted(NextStep(m_step)); });
    hide();
}

void VerdictPanel::present(const std::optional<Verdict>& verdict, bool mayTrain, bool hasModel) {
    setVisible(verdict.has_value());
    if (!verdict) return;
    const auto sentences = toQt(verdict->sentences);
    m_step = verdict->nextStep;
    m_headline->setText(sentences.front());
    m_details->setText(sentences.mid(1).join(' '));
    m_button->setText(toQt(m_step.title).replace('&', "&&"));
    m_button->setEnabled(m_step.action == NextStep::Action::TrainFurther ? mayTrain
                         : m_step.action == NextStep::Action::OpenModel  ? hasModel
                                                                         : true);
}

void VerdictPanel::offerDataSteps(bool mayReview, bool usedCorrections) {
    m_review->setVisible(mayReview);
    m_compare->setVisible(usedCorrections);
}

}

#include "ui/run/status_strip.h"

#include "core/base/numbers.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QHBoxLayout>
#include <QProgressBar>

namespace trainyard::ui {
namespace {

constexpr int barSteps = 1000;

int barValue(std::int64_t done, std::int64_t total) {
    return total > 0 ? static_cast<int>(barSteps * done / total) : 0;
}

}

StatusStrip::StatusStrip()
    : m_headline(makeLabel({}, Tone::Heading)), m_detail(shrinkable(makeLabel())), m_bar(new QProgressBar) {
    m_headline->setObjectName("status");
    m_detail->setObjectName("statusDetail");
    m_bar->setTextVisible(false);
    m_bar->setFixedHeight(8);
    m_bar->setAccessibleName(tr("Progress"));
    auto* words = new QHBoxLayout;
    words->addWidget(m_headline);
    words->addWidget(m_detail, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(words);
    layout->addWidget(m_bar);
    clear();
}

void StatusStrip::clear() {
    m_status.reset();
    m_step = {};
    m_testResults.clear();
    refresh();
}

void StatusStrip::take(const std::vector<Event>& events) {
    for (const auto& event : events) {
        if (const auto* step = std::get_if<StepEvent>(&event)) m_step = *step;
        if (const auto* evaluation = std::get_if<EvalEvent>(&event); evaluation && evaluation->isTest)
            m_testResults = evaluation->metrics;
        if (const auto* status = std::get_if<StatusEvent>(&event)) {
            m_status = status->status;
            m_totalSteps = status->totalSteps;
        }
    }
    refresh();
}

void StatusStrip::setStatus(RunStatus status) {
    m_status = status;
    refresh();
}

void StatusStrip::showProgress(const Progress& progress) {
    const auto amount = progress.total > 0 ? QString(" %1%").arg(100 * progress.done / progress.total) : QString("…");
    m_detail->setText(toQt(progress.task) + amount);
    if (m_status == RunStatus::Running) return;
    m_headline->setText(tr("Preparing"));
    m_bar->setMaximum(progress.total > 0 ? barSteps : 0);
    m_bar->setValue(barValue(progress.done, progress.total));
}

void StatusStrip::refresh() {
    const QStringList words{tr("Training"), tr("Finished"), tr("Stopped"), tr("Failed"), tr("Interrupted")};
    m_headline->setText(m_status ? words.at(static_cast<int>(*m_status)) : tr("Ready"));
    m_bar->setMaximum(barSteps);
    m_bar->setValue(barValue(m_step.step, m_totalSteps));

    QStringList facts;
    if (!m_status) facts << tr("Check the settings, then press Train.");
    if (m_step.step > 0) {
        facts << tr("epoch %1").arg(m_step.epoch) << tr("step %L1 of %L2").arg(m_step.step).arg(m_totalSteps)
              << tr("%L1 rows a second").arg(std::llround(m_step.examplesPerSecond));
        facts << (m_status == RunStatus::Running ? tr("%1 left").arg(toQt(formatDuration(m_step.secondsLeft)))
                                                 : toQt(formatDuration(m_step.seconds)));
    }
    for (const std::string name : {"test_accuracy", "test_f1_macro"})
        if (const auto value = valueOf(m_testResults, name)) facts << toQt(name + " " + formatMetric(*value));
    m_detail->setText(facts.join("  ·  "));
}

}

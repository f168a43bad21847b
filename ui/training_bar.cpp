#include "ui/training_bar.h"

#include "core/base/numbers.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/services/train_controller.h"

#include <QProgressBar>
#include <QToolButton>

namespace trainyard::ui {
namespace {

constexpr int barSteps = 1000;

}

TrainingBar::TrainingBar(TrainController& trainer)
    : m_trainer(trainer), m_headline(makeLabel({}, Tone::Heading)), m_detail(shrinkable(makeLabel())),
      m_bar(new QProgressBar),
      m_pause(makeAction(
          this, {"pause", tr("&Pause"), tr("Pause after this batch, or continue"), Qt::CTRL | Qt::Key_P, "pause"},
          [&trainer] { trainer.setPaused(!trainer.paused()); })),
      m_saveNow(makeAction(this,
                           {"saveNow", tr("Save &Now"), tr("Save a resumable checkpoint that rotation leaves alone"),
                            Qt::CTRL | Qt::Key_K, "save"},
                           [&trainer] { trainer.saveNow(); })),
      m_stop(makeAction(
          this,
          {"stop", tr("&Stop"), tr("Save the checkpoint named last, and stop"), Qt::CTRL | Qt::Key_Period, "stop"},
          [&trainer] { trainer.stop(); })) {
    setObjectName("trainingBar");
    m_headline->setObjectName("trainer");
    m_detail->setObjectName("trainerDetail");
    m_detail->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_bar->setRange(0, barSteps);
    m_bar->setTextVisible(false);
    m_bar->setFixedSize(fontMetrics().height() * 12, 8);
    m_bar->setAccessibleName(tr("Progress"));
    setLayout(
        rowOf({m_headline, m_bar, m_detail, buttonFor(m_pause), buttonFor(m_saveNow), buttonFor(m_stop)}, m_detail));
    layout()->setContentsMargins({});

    connect(&trainer, &TrainController::changed, this, &TrainingBar::refresh);
    connect(&trainer, &TrainController::progressed, this,
            [this](const Progress& progress) { m_detail->setText(toQt(progress)); });
    connect(&trainer, &TrainController::stepped, this, [this](const StepEvent& step, qint64 totalSteps) {
        m_bar->setValue(static_cast<int>(barSteps * step.step / std::max<qint64>(1, totalSteps)));
        m_detail->setText(
            dotted({tr("step %L1 of %L2").arg(step.step).arg(totalSteps),
                    tr("%1 left").arg(toQt(formatDuration(step.secondsLeft))), toQt(m_trainer.run().filename())}));
    });
    refresh();
}

void TrainingBar::refresh() {
    const bool training = !m_trainer.run().empty();
    setVisible(m_trainer.running());
    m_headline->setText(training ? tr("Training") : tr("Preparing"));
    if (m_trainer.paused()) m_headline->setText(tr("Paused"));
    if (m_trainer.stopping()) m_headline->setText(tr("Stopping"));
    if (!training) {
        m_detail->clear();
        m_bar->setValue(0);
    }
    m_pause->setText(m_trainer.paused() ? tr("&Continue") : tr("&Pause"));
    m_pause->setIcon(themedIcon(m_trainer.paused() ? "play" : "pause"));
    m_pause->setEnabled((training || m_trainer.paused()) && !m_trainer.stopping());
    m_saveNow->setEnabled(training && !m_trainer.stopping());
    m_stop->setEnabled(m_trainer.running() && !m_trainer.stopping());
}

}

#include "core/train/callbacks/pause_and_save.h"

#include "core/train/trainer.h"

#include <format>

namespace trainyard {

void PauseAndSave::onTrainBatchEnd(Trainer& trainer, const BatchOutcome& /*outcome*/) {
    if (trainer.withinWindow() && trainer.plan().group->size() > 1) return;  // the other ranks hold gradients
    if (trainer.hasStartedNextBatch()) return;                               // the order came just too late
    trainer.defer([this, &trainer] { obey(trainer); });
}

void PauseAndSave::obey(Trainer& trainer) {
    while (awaitOrders(trainer)) {
        auto info = m_store.describe(trainer, CheckpointKind::Manual);
        info.name = std::format("epoch_{}-batch_{}-manual", trainer.state().epoch, trainer.state().batch);
        m_store.save(trainer, info);
    }
}

bool PauseAndSave::awaitOrders(Trainer& trainer) {
    if (m_control.paused()) m_store.finishSaves(trainer);
    const double before = trainer.seconds();
    const bool saveWanted = m_control.awaitOrders(m_stop);
    trainer.setClock(before);  // a pause is not part of the run's time
    return saveWanted;
}

}

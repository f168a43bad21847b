#include "core/compat/deprecated.h"
#include "core/data/examples.h"

namespace trainyard {

TRAINYARD_DEPRECATED("use Plan::training")
TrainingSpec trainingSpecFor(const Config& config, const EncoderSpec& encoder, const LabelSet& labels,
                             const Examples& trainingRows);
TRAINYARD_DEPRECATED("use Plan::newHeadBias")
std::vector<float> priorLogits(const LossSpec& loss, const LabelSet& labels, const Examples& trainingRows);

}

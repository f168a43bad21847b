#include "core/compat/deprecated.h"
#include "core/data/examples.h"

namespace trainyard {

TRAINYARD_DEPRECATED("use Plan::training")
TrainingSpec trainingSpecFor(const Config& config, const EncoderSpec& encoder, const LabelSet& labels,
                             const Examples& trainingRows);
// The function itself is now in a header that is not installed.
// NOLINTBEGIN(readability-redundant-declaration)
TRAINYARD_DEPRECATED("use Plan::newHeadBias")
std::vector<float> priorLogits(const LossSpec& loss, const LabelSet& labels, const Examples& trainingRows);
// NOLINTEND(readability-redundant-declaration)

}

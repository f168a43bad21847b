#include "core/models/weights.h"

#include "core/compat/deprecated.h"

namespace trainyard {

TRAINYARD_DEPRECATED("pass a Head")
std::unique_ptr<Learner> loadLearner(const ModelSource& model, const LearnerSpec& spec, const Strings& labels,
                                     Strings& notes, const std::vector<float>& newHeadBias = {});

}

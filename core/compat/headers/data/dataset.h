#include "core/compat/deprecated.h"
#include "core/tasks/loading.h"

namespace trainyard {

TRAINYARD_DEPRECATED("use LoadedModel::readAnswered")
Examples loadLabelledRows(const std::filesystem::path& file, const DataConfig& settings, const LabelSet& labels,
                          Strings& warnings);

}

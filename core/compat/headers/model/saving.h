#include "core/models/saving.h"

#include "core/compat/deprecated.h"
#include "core/data/examples.h"

namespace trainyard {

// A model with no labels is one that writes.
TRAINYARD_DEPRECATED("pass a Head")
void saveModel(const std::filesystem::path& folder, const ModelSource& model, const LabelSet& labels,
               const NamedTensors& weights, const std::optional<LoraSpec>& lora);
TRAINYARD_DEPRECATED("pass a Head")
void saveAdapter(const std::filesystem::path& folder, const ModelSource& model, const LabelSet& labels,
                 const NamedTensors& trained, const LoraSpec& lora, const AdapterBase& base);

}

#include "core/models/families/registry.h"

namespace trainyard {

// BERT's config reader also knows the task embeddings of ERNIE 3.
Family ernieFamily() {
    auto family = bertFamily();
    family.modelType = "ernie";
    family.className = "Ernie";
    family.prefix = "ernie.";
    return family;
}

}

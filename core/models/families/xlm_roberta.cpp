#include "core/models/families/registry.h"

namespace trainyard {

Family xlmRobertaFamily() {
    auto family = robertaFamily();
    family.modelType = "xlm-roberta";
    family.className = "XLMRoberta";
    return family;
}

}

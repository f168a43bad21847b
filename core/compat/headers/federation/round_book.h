#include "core/compat/deprecated.h"
#include "core/federation/aggregator.h"
#include "core/federation/terms.h"

namespace trainyard::federation {

using Wish TRAINYARD_DEPRECATED("use FetchQuery") = FetchQuery;

class TRAINYARD_DEPRECATED("use Aggregator") RoundBook : public Aggregator {
public:
    using Aggregator::Aggregator;

    std::int64_t arrive(const std::string& site) { return join(site); }
    void dismiss() { shutDown(); }
};

}

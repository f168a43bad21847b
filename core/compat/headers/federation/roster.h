#include "core/compat/deprecated.h"
#include "core/federation/site_registry.h"
#include "core/federation/terms.h"

namespace trainyard::federation {

class TRAINYARD_DEPRECATED("use SiteRegistry") Roster : public SiteRegistry {
public:
    using SiteRegistry::SiteRegistry;

    void settle(const FederationConfig& settings, const Watcher& watcher) { waitForSites(settings, watcher); }
    FederationSpec terms() const { return spec(); }
};

}

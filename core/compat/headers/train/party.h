#include "core/compat/deprecated.h"
#include "core/store/events.h"
#include "core/train/callback.h"
#include "core/train/plan.h"
#include "core/train/update_source.h"

namespace trainyard {

// Superseded by FederationRole. It is makeParty that is marked as deprecated.
class Party : public Callback {
public:
    virtual void agree(Config& config, PlanOptions& options, const std::filesystem::path& run) = 0;
    virtual void settleIn(const std::filesystem::path& /*run*/) {}
    virtual UpdateSource* updates() { return nullptr; }
};

}

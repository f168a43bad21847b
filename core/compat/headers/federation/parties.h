#include "core/compat/deprecated.h"
#include "core/federation/coordinator.h"
#include "core/federation/role.h"
#include "core/federation/shared_model.h"
#include "core/federation/site.h"
#include "core/federation/terms.h"
#include "core/session/plain_averaging.h"
#include "core/train/party.h"

namespace trainyard {
namespace compat {

// Presents a FederationRole as a Party.
class RoleAsParty final : public Party {
public:
    explicit RoleAsParty(std::shared_ptr<FederationRole> role) : m_role(std::move(role)) {}

    void agree(Config& config, PlanOptions& options, const std::filesystem::path& run) override {
        auto agreed = m_role->negotiate({config, options}, run.empty() ? RunStart::New : RunStart::Resumed);
        config = std::move(agreed.config);
        options = std::move(agreed.options);
    }
    void settleIn(const std::filesystem::path& run) override { m_role->setRunFolder(run); }
    UpdateSource* updates() override { return m_role->updates(); }

    std::string name() const override { return m_role->name(); }
    void onAfterTrainerInitialized(Trainer& trainer) override { m_role->onAfterTrainerInitialized(trainer); }
    void onTrainBegin(Trainer& trainer) override { m_role->onTrainBegin(trainer); }
    void onTrainEpochBegin(Trainer& trainer) override { m_role->onTrainEpochBegin(trainer); }
    void onTrainBatchBegin(Trainer& trainer, const Batch& batch) override { m_role->onTrainBatchBegin(trainer, batch); }
    void onTrainBatchEnd(Trainer& trainer, const BatchOutcome& outcome) override {
        m_role->onTrainBatchEnd(trainer, outcome);
    }
    void onEvaluateBegin(Trainer& trainer) override { m_role->onEvaluateBegin(trainer); }
    void onEvaluateEnd(Trainer& trainer, const Results& results) override { m_role->onEvaluateEnd(trainer, results); }
    void onTrainEpochEnd(Trainer& trainer) override { m_role->onTrainEpochEnd(trainer); }
    void onTrainEnd(Trainer& trainer) override { m_role->onTrainEnd(trainer); }
    void onTrainStopped(Trainer& trainer) override { m_role->onTrainStopped(trainer); }
    void onSaveModel(Trainer& trainer) override { m_role->onSaveModel(trainer); }
    void onLoadModel(Trainer& trainer) override { m_role->onLoadModel(trainer); }
    Json onSaveCheckpoint() const override { return m_role->onSaveCheckpoint(); }
    void onLoadCheckpoint(const Json& state) override { m_role->onLoadCheckpoint(state); }

private:
    std::shared_ptr<FederationRole> m_role;
};

}

TRAINYARD_DEPRECATED("use makeFederationRole")
inline std::shared_ptr<Party> makeParty(const Config& config, const RunHooks& hooks) {
    auto role = makeFederationRole(config, {hooks.watcher, hooks.onEvent, hooks.group != nullptr});
    if (!role) return nullptr;
    return std::make_shared<compat::RoleAsParty>(std::move(role));
}

namespace federation {

TRAINYARD_DEPRECATED("use makeSiteRole")
inline std::shared_ptr<Party> makeSite(const RunHooks& hooks) {
    return std::make_shared<compat::RoleAsParty>(makeSiteRole({hooks.watcher, hooks.onEvent, false}));
}

TRAINYARD_DEPRECATED("use makeCoordinatorRole")
inline std::shared_ptr<Party> makeCoordinator(const RunHooks& hooks) {
    return std::make_shared<compat::RoleAsParty>(makeCoordinatorRole(hooks.watcher));
}

TRAINYARD_DEPRECATED("use localSpec")
inline FederationSpec ownTerms(const Config& config, const Dataset& dataset, const std::string& revision,
                               const Watcher& watcher) {
    return localSpec(config, dataset, revision, watcher);
}

}
}

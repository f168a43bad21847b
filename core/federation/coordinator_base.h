#pragma once

#include "core/federation/role.h"
#include "core/federation/server.h"

namespace trainyard::federation {

// Serves the sites, and gives the trainer each closed round as one update. A subclass says what is being averaged.
class CoordinatorBase : public FederationRole, public UpdateSource {
public:
    explicit CoordinatorBase(Watcher watcher) : m_watcher(std::move(watcher)) {}

    std::string name() const override { return "coordinator"; }
    UpdateSource* updates() override { return this; }
    void setRunFolder(const std::filesystem::path& run) override { m_folder = run / "federation"; }

    void onTrainBegin(Trainer& trainer) override;
    BatchOutcome nextUpdate(Trainer& trainer) override;
    Results validation(Trainer& trainer) override;
    void onTrainEnd(Trainer& trainer) override;

protected:
    // Starts the server and returns the agreed spec. A new run first waits for its sites to join.
    FederationSpec listen(const FederationConfig& settings, FederationSpec own, bool fixedLabels, RunStart start);
    const Watcher& watcher() const { return m_watcher; }

private:
    // The tensors that each upload has to hold. If there are none, the first upload decides.
    virtual std::optional<Shapes> expectedShapes(Trainer& /*trainer*/) const { return std::nullopt; }
    virtual void onRoundClosed(Trainer& /*trainer*/, const Aggregator& /*aggregator*/, std::int64_t /*round*/) {}

    Watcher m_watcher;
    std::filesystem::path m_folder;
    std::set<std::string> m_joined;
    RoundSummary m_round;
    std::optional<SiteRegistry> m_registry;
    std::shared_ptr<Aggregator> m_aggregator;
    std::optional<Server> m_server;  // last, so that it stops before what it serves from is destroyed
};

}

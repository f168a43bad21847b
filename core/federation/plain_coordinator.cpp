#include "core/base/files.h"
#include "core/base/json.h"
#include "core/federation/coordinator_base.h"

namespace trainyard {
namespace federation {
namespace {

// Averages whatever tensors the sites send. With no model to hold the agreed labels, it keeps them in labels.json.
class PlainCoordinator final : public CoordinatorBase {
public:
    PlainCoordinator(const Watcher& watcher, std::filesystem::path resumedRun)
        : CoordinatorBase(watcher), m_resumedRun(std::move(resumedRun)) {}

    PlanInputs negotiate(PlanInputs inputs, RunStart start) override {
        auto& config = inputs.config;
        config.name = config.runName();
        config.data = {};
        const bool resumed = start == RunStart::Resumed;
        if (resumed) m_labels = readVersionedJson(m_resumedRun / labelsFile, labelsVersion).at("labels").get<Strings>();
        const FederationSpec own{.labels = m_labels, .rounds = config.federation.rounds};
        m_labels = locatingErrors(config, [&] { return listen(config.federation, own, resumed, start); }).labels;
        return inputs;
    }

    void setRunFolder(const std::filesystem::path& run) override {
        CoordinatorBase::setRunFolder(run);
        if (m_resumedRun.empty())
            replaceFile(run / labelsFile, jsonText({{"format_version", labelsVersion}, {"labels", m_labels}}));
    }

private:
    static constexpr const char* labelsFile = "labels.json";
    static constexpr int labelsVersion = 1;

    std::filesystem::path m_resumedRun;
    Strings m_labels;
};

}
}

std::shared_ptr<FederationRole> makePlainCoordinator(const Watcher& watcher, const std::filesystem::path& resumedRun) {
    return std::make_shared<federation::PlainCoordinator>(watcher, resumedRun);
}

}

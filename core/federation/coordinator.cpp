#include "core/tasks/classification/labels.h"
#include "core/federation/name_map.h"
#include "core/federation/parties.h"
#include "core/federation/server.h"
#include "core/train/trainer.h"

#include <format>

namespace trainyard::federation {
namespace {

// The sites' words stay with them, so scratch/tiny has at least these to spell any English word with.
std::string letters() {
    std::string text;
    for (char letter = '!'; letter <= '~'; ++letter) text += {letter, letter, ' '};
    return text;
}

// A run whose updates are the federation's rounds.
class Coordinator final : public Party, public UpdateSource {
public:
    explicit Coordinator(RunHooks hooks) : m_hooks(std::move(hooks)) {}

    std::string name() const override { return "coordinator"; }
    UpdateSource* updates() override { return this; }
    void settleIn(const std::filesystem::path& run) override { m_folder = run / "federation"; }

    void agree(Config& config, PlanOptions& options, const std::filesystem::path& run) override {
        m_dataset = readPlannedData(config);
        locatingErrors(config, [&] {
            m_names.emplace(config.federation.nameMap);
            auto own = ownTerms(config, m_dataset, options.modelRevision, m_hooks.watcher);
            if (config.model.base == scratchModelName) own.vocabulary = vocabularyOf(m_dataset.valid, letters());
            const auto& listed = config.data.labelNames;
            m_roster.emplace(own, !listed.file.empty() || !listed.names.empty());
            m_server.emplace(config.federation, *m_roster);
            if (run.empty()) {
                m_roster->settle(config.federation, m_hooks.watcher);
                m_joined = m_roster->sites();
            }
            adopt(m_roster->terms(), config);
        });
        options.dataset = &m_dataset;
        options.vocabulary = m_roster->terms().vocabulary;
        config.optimizer = {.type = "sgd"};  // which keeps no moments
    }

    void onTrainBegin(Trainer& trainer) override {
        m_book = std::make_shared<RoundBook>(m_folder, trainer.plan().config.federation, m_joined,
                                             shapesOf(m_names->outward(sharedWeights(trainer.learner()))));
        m_server->open(m_book);
        trainer.log("Listening on " + trainer.plan().config.federation.address);
    }

    BatchOutcome nextUpdate(Trainer& trainer) override {
        m_round = m_book->close(trainer.state().step + 1, m_hooks.watcher, sinkOf(trainer));
        trainer.learner().setWeights(m_names->inward(m_book->average(m_round.round, 0)));
        trainer.log(std::format("Round {} is the average of {}", m_round.round,
                                listOf({m_round.sites.begin(), m_round.sites.end()})));
        return {.loss = m_round.loss, .rows = m_round.examples, .update = Update{m_round.loss, NAN, NAN}};
    }

    Results validation(Trainer& trainer) override {
        return m_book->reported(m_round, m_hooks.watcher, sinkOf(trainer));
    }

    void onTrainEnd(Trainer& trainer) override { m_book->finish(m_hooks.watcher, sinkOf(trainer)); }

private:
    static EventSink sinkOf(const Trainer& trainer) {
        return [&trainer](const Event& event) { trainer.report(event); };
    }

    // The run's settings then hold the terms, and a resume needs no site to tell them again.
    void adopt(const Terms& terms, Config& config) {
        const auto task = terms.facts.contains("task") ? terms.facts.at("task") : "single_label";
        if ((task == "generation") != config.generates())
            throw InputError({.key = "task", .cause = "The sites' task is " + task, .remedy = "Set task to that"});
        if (config.generates()) return;
        m_dataset.labels.multiLabel = task == "multi_label";
        relabel(m_dataset, terms.labels);
        checkEnoughLabels(m_dataset.labels);
        if (m_dataset.settings.labelNames.file.empty()) m_dataset.settings.labelNames.names = terms.labels;
    }

    RunHooks m_hooks;
    Dataset m_dataset;
    std::filesystem::path m_folder;
    std::optional<NameMap> m_names;
    std::set<std::string> m_joined;
    RoundSummary m_round;
    std::optional<Roster> m_roster;
    std::shared_ptr<RoundBook> m_book;
    std::optional<Server> m_server;
};

}

std::shared_ptr<Party> makeCoordinator(const RunHooks& hooks) { return std::make_shared<Coordinator>(hooks); }

}

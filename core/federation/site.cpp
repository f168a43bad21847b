#include "core/base/numbers.h"
#include "core/federation/client.h"
#include "core/federation/parties.h"
#include "core/train/trainer.h"

#include <format>

namespace trainyard::federation {
namespace {

// An ordinary run that swaps its weights for the federation's average after every so many updates.
class Site final : public Party {
public:
    explicit Site(RunHooks hooks) : m_hooks(std::move(hooks)) {}

    std::string name() const override { return "site"; }

    void agree(Config& config, PlanOptions& options, const std::filesystem::path& /*run*/) override {
        auto& settings = config.federation;
        m_dataset = readPlannedData(config);
        const auto terms = locatingErrors(config, [&] {
            m_client.emplace(settings, m_hooks.watcher, [this](const std::string& text) { warn(text); });
            return m_client->join(ownTerms(config, m_dataset, options.modelRevision, m_hooks.watcher));
        });
        if (!config.generates()) relabel(m_dataset, terms.labels);
        options.dataset = &m_dataset;
        options.vocabulary = terms.vocabulary;

        const auto perEpoch = countSteps(config, std::ssize(m_dataset.train)).updatesPerEpoch;
        if (settings.stepsPerRound == 0) settings.stepsPerRound = perEpoch;
        config.train.maxSteps = terms.rounds * settings.stepsPerRound;
        config.train.epochs = divideRoundingUp(config.train.maxSteps, perEpoch);
        config.train.evalEveryNSteps = settings.stepsPerRound;
        m_settings = settings;
    }

    void onTrainBegin(Trainer& trainer) override {
        m_trainer = &trainer;
        m_dataset = {};
        const auto weights = sharedWeights(trainer.learner());
        if (m_client->closedRounds() == 0) m_client->firstInit(weights);
        // A site that comes back within the first round has the starting weights already, and has trained on.
        if (m_client->closedRounds() > 0 || trainer.state().step == 0)
            load(trainer, m_client->initParams(weights, m_client->closedRounds() == 0, trainer.state().step));
        else if (m_settings.proximal > 0)
            trainer.learner().anchorWeights(m_settings.proximal);
        m_unreported = 0;
    }

    void onTrainBatchEnd(Trainer& trainer, const BatchOutcome& outcome) override {
        m_examples += outcome.rows;
        m_loss += outcome.loss * static_cast<double>(outcome.rows);
        const auto step = trainer.state().step;
        if (!outcome.update || !divides(m_settings.stepsPerRound, step)) return;

        const auto weights = sharedWeights(trainer.learner());
        const UploadNote note{.round = m_client->closedRounds() + 1,
                              .stepsPerRound = m_settings.stepsPerRound,
                              .examples = m_examples,
                              .metrics = {{"loss", m_loss / static_cast<double>(m_examples)}},
                              .willReport = trainer.plan().valid.size() > 0};
        const bool late = m_client->uploadParams(weights, note) == Receipt::Late;
        trainer.report(SiteEvent{note.round, m_settings.id, late ? "late" : "uploaded", note.examples, note.metrics});
        if (late) warn(std::format("Round {} had closed, so this site's work on it does not count", note.round));
        load(trainer, m_client->initParams(weights, false, step));
        m_examples = 0;
        m_loss = 0;
    }

    void onEvaluateEnd(Trainer& trainer, const Results& results) override {
        const auto round = std::exchange(m_unreported, 0);
        const auto rows = trainer.plan().valid.size();
        if (round == 0 || rows == 0) return;
        auto metrics = results;
        std::erase_if(metrics, [](const auto& each) { return !each.first.starts_with("valid_"); });
        trainer.report(SiteEvent{round, m_settings.id, "reported", rows, metrics});
        try {
            m_client->report(round, rows, metrics);
        } catch (const Error& error) {
            if (!m_finished) throw;
            warn(std::string("The last scores did not reach the coordinator. ") + error.what());
        }
    }

    void onTrainEnd(Trainer& /*trainer*/) override { leave(); }
    void onTrainStopped(Trainer& /*trainer*/) override { leave(); }

private:
    void load(Trainer& trainer, const Average& average) {
        trainer.learner().setWeights(average.tensors);
        if (m_settings.proximal > 0) trainer.learner().anchorWeights(m_settings.proximal);
        trainer.log(std::format("Loaded {} of {}", countOf(average.tensors.size(), "tensor"),
                                average.round == 0 ? "the starting weights"
                                                   : std::format("the average of round {}", average.round)));
        m_unreported = average.round;
        m_finished = average.finished;
        if (m_finished) trainer.finishEarly();
    }

    void leave() {
        if (!m_client->leave() && !m_finished) warn("The coordinator could not be told that this site has left");
    }

    void warn(const std::string& text) const {
        if (m_trainer)
            m_trainer->report(MessageEvent{text, true});
        else if (m_hooks.onEvent)
            m_hooks.onEvent(MessageEvent{text, true});
    }

    RunHooks m_hooks;
    FederationConfig m_settings;
    Dataset m_dataset;
    std::optional<Client> m_client;
    const Trainer* m_trainer = nullptr;
    std::int64_t m_examples = 0;
    double m_loss = 0;
    std::int64_t m_unreported = 0;
    bool m_finished = false;
};

}

std::shared_ptr<Party> makeSite(const RunHooks& hooks) { return std::make_shared<Site>(hooks); }

}

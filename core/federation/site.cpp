#include "core/federation/site.h"

#include "core/base/numbers.h"
#include "core/federation/client.h"
#include "core/federation/round_progress.h"
#include "core/federation/shared_model.h"
#include "core/tasks/choice.h"
#include "core/train/trainer.h"

#include <format>

namespace trainyard::federation {
namespace {

class Site final : public FederationRole {
public:
    explicit Site(RoleContext context) : m_context(std::move(context)) {}

    std::string name() const override { return "site"; }
    // It needs the model only at a round's end, which `negotiate` has an evaluation follow.
    bool needsModelBetweenBatches() const override { return false; }

    PlanInputs negotiate(PlanInputs inputs, RunStart /*start*/) override {
        auto& config = inputs.config;
        auto& options = inputs.options;
        auto& settings = config.federation;
        m_dataset = readPlannedData(config, m_context.watcher);
        const auto agreed = locatingErrors(config, [&] {
            m_client.emplace(settings, m_context.watcher, [this](const std::string& text) { warn(text); });
            m_client->claimId();
            return m_client->join(localSpec(config, m_dataset, options.modelRevision, m_context.watcher));
        });
        taskNamed(m_dataset.task).adoptLabels(m_dataset, m_dataset.task, agreed.labels);
        options.dataset = &m_dataset;
        options.vocabulary = agreed.vocabulary;

        const auto perEpoch = countSteps(config, trainingRows(inputs)).updatesPerEpoch;
        if (settings.stepsPerRound == 0) settings.stepsPerRound = perEpoch;
        config.train.maxSteps = agreed.rounds * settings.stepsPerRound;
        config.train.epochs = divideRoundingUp(config.train.maxSteps, perEpoch);
        config.train.evalEveryNSteps = settings.stepsPerRound;
        m_settings = settings;
        return inputs;
    }

    void onTrainBegin(Trainer& trainer) override {
        m_trainer = &trainer;
        m_dataset = {};
        if (!m_progress) m_progress = inferProgress(trainer, m_settings.stepsPerRound);
        warnOfLookAlikeLabels(trainer, trainer.plan().labels.names);
        const auto weights = sharedWeights(trainer.learner());
        const bool inFirstRound = m_client->closedRounds() == 0;
        if (inFirstRound) m_client->firstInit(weights);
        if (m_progress->uploadDue && m_progress->startedFrom == m_client->closedRounds()) {
            exchange(trainer);
            return;
        }
        const auto average = m_client->initParams(weights, inFirstRound, inFirstRound ? 0 : trainer.state().step);
        if (average.round == m_progress->startedFrom && m_progress->examples > 0 && !average.finished) {
            restoreAnchor(trainer.learner(), average.tensors);
            return;
        }
        load(trainer, average);
        if (!trainer.state().evaluationDue) m_unreported = 0;
    }

    void onTrainBatchEnd(Trainer& trainer, const BatchOutcome& outcome) override {
        m_progress->examples += outcome.rows;
        m_progress->lossSum += outcome.loss * static_cast<double>(outcome.rows);
        m_progress->lossExamples += outcome.rows;
        m_progress->uploadDue = outcome.update && divides(m_settings.stepsPerRound, trainer.state().step);
        if (m_progress->uploadDue) exchange(trainer);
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

    Json onSaveCheckpoint() const override { return m_progress ? saveProgress(*m_progress) : Json(); }
    void onLoadCheckpoint(const Json& state) override { m_progress = loadProgress(state); }

private:
    // A decoder's task splits long texts and drops rows with nothing to learn, so only a plan can count its rows.
    std::int64_t trainingRows(const PlanInputs& inputs) const {
        if (!taskNamed(m_dataset.task).needsDecoder()) return std::ssize(m_dataset.train);
        return makePlan(inputs.config, m_context.watcher, inputs.options).train.size();
    }

    void exchange(Trainer& trainer) {
        const auto weights = sharedWeights(trainer.learner());
        UploadInfo info{.round = m_progress->startedFrom + 1,
                        .stepsPerRound = m_settings.stepsPerRound,
                        .examples = m_progress->examples,
                        .willReport = trainer.plan().valid.size() > 0};
        if (m_progress->lossExamples > 0)
            info.metrics = {{"loss", m_progress->lossSum / static_cast<double>(m_progress->lossExamples)}};
        const bool late = m_client->uploadParams(weights, info) == Receipt::Late;
        trainer.report(SiteEvent{info.round, m_settings.id, late ? "late" : "uploaded", info.examples, info.metrics});
        if (late) warn(std::format("Round {} had closed, so this site's work on it does not count", info.round));
        load(trainer, m_client->initParams(weights, false, trainer.state().step));
    }

    // FedProx pulls towards the average that the round began with, and a learner anchors only where it stands.
    void restoreAnchor(Learner& learner, const NamedTensors& average) const {
        if (m_settings.proximal == 0) return;
        auto own = sharedWeights(learner);
        for (auto& [name, tensor] : own) tensor = makeTensor(tensor.shape, toFloats(tensor));  // a copy
        learner.setWeights(average);
        learner.anchorWeights(m_settings.proximal);
        learner.setWeights(own);
    }

    void load(Trainer& trainer, const Average& average) {
        m_progress = RoundProgress{.startedFrom = average.round};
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
        else if (m_context.onEvent)
            m_context.onEvent(MessageEvent{text, true});
    }

    RoleContext m_context;
    FederationConfig m_settings;
    Dataset m_dataset;
    std::optional<Client> m_client;
    const Trainer* m_trainer = nullptr;
    std::optional<RoundProgress> m_progress;  // empty until it is restored, or training begins
    std::int64_t m_unreported = 0;            // the round whose average is loaded but not yet scored, or 0
    bool m_finished = false;
};

}

std::shared_ptr<FederationRole> makeSiteRole(const RoleContext& context) { return std::make_shared<Site>(context); }

}

#include "core/cluster/announcement.h"

#include "core/backend/device.h"
#include "core/comm/sharing.h"
#include "core/config/config_file.h"

#include <format>

namespace trainyard {
namespace {

// Enough to notice a rank that reads other files than rank 0 does.
std::string dataSignature(const Plan& plan) {
    return std::format("{} {} {} {}", plan.train.size(), plan.train.tokenCount(), plan.valid.tokenCount(),
                       plan.test.tokenCount());
}

// Every rank calls this. Rank 0 has its plan and learner already, and the others make theirs in the two functions.
void prepareRanks(Group& group, const std::function<const Plan&()>& getPlan,
                  const std::function<Learner&()>& getLearner) {
    const Plan* plan = nullptr;
    together(group, [&] { plan = &getPlan(); });
    Learner* learner = nullptr;
    (plan->config.checkpoint.processExclusion ? inTurn : together)(group, [&] { learner = &getLearner(); });

    const bool hasOwnGpu = plan->compute.device != "cpu" && group.localRank.ranksOnHost <= cudaDeviceCount();
    group.gpuForEachRank = std::ranges::count(group.gather(hasOwnGpu ? "own" : ""), "") == 0;
    learner->join(group, group.gpuForEachRank);
}

Plan announcedPlan(Group& group, const Json& announcement) {
    auto config = parseConfig(announcement.at("config"), {});
    config.data.storedCorrections = announcement.at("corrections").get<std::string>();
    auto plan = makePlan(std::move(config), {},
                         {.modelRevision = announcement.at("revision"),
                          .modelStandIn = announcement.at("stand_in").get<std::string>(),
                          .group = &group,
                          .settingsAreResolved = true});
    if (dataSignature(plan) != announcement.at("data").get<std::string>())
        throw InputError({.file = plan.config.data.train, .cause = "The data here is not what rank 0 has"});
    return plan;
}

}

void announceRun(const Plan& plan, const PlanOptions& options, Learner& learner, std::int64_t extensions) {
    auto& group = *plan.group;
    if (group.size() == 1) return;
    if (std::exchange(group.inRun, true)) group.abort(1);
    group.gather(jsonText({{"config", toYaml(plan.config)},
                           {"corrections", plan.corrections},
                           {"revision", plan.model.revision},
                           {"stand_in", options.modelStandIn.string()},
                           {"data", dataSignature(plan)},
                           {"extensions", extensions}}));
    prepareRanks(group, [&]() -> const Plan& { return plan; }, [&]() -> Learner& { return learner; });
}

std::unique_ptr<AnnouncedRun> awaitRun(Group& group) {
    const auto text = group.gather("").front();
    if (text.empty()) return nullptr;
    const auto announcement = fromJsonText(text);
    std::unique_ptr<AnnouncedRun> run;
    const auto plan = [&]() -> const Plan& {
        run = std::make_unique<AnnouncedRun>(AnnouncedRun{.plan = announcedPlan(group, announcement)});
        return run->plan;
    };
    const auto learner = [&]() -> Learner& {
        run->learner = makeLearner(run->plan);
        return *run->learner;
    };
    prepareRanks(group, plan, learner);
    run->extensions = announcement.at("extensions");
    return run;
}

void dismissRanks(Group& group, int exitCode) {
    if (group.inRun) group.abort(exitCode);
    group.gather("");
}

}

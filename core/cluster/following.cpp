#include "core/cluster/following.h"

#include "core/backend/device.h"
#include "core/comm/sharing.h"
#include "core/config/config_file.h"
#include "core/train/restoring.h"

#include <format>
#include <iostream>
#include <thread>

namespace trainyard {
namespace {

std::string dataMark(const Plan& plan) {
    return std::format("{} {} {} {}", plan.train.size(), plan.train.tokenCount(), plan.valid.tokenCount(),
                       plan.test.tokenCount());
}

void joinGradients(const Plan& plan, Learner& learner) {
    const auto& localRank = plan.group->localRank;
    const bool ownGpu = plan.compute.device != "cpu" && localRank.ranksOnHost <= cudaDeviceCount();
    learner.join(*plan.group, std::ranges::count(plan.group->gather(ownGpu ? "own" : ""), "") == 0);
}

// Mirrors the leader's Session: each call that all ranks make together comes in the same order.
void follow(Group& group, const Json& run) {
    std::optional<Plan> plan;
    std::unique_ptr<Learner> learner;
    together(group, [&] {
        plan = makePlan(parseConfig(run.at("config"), {}), {},
                        {.modelRevision = run.at("revision"),
                         .modelStandIn = run.at("stand_in").get<std::string>(),
                         .group = &group});
        if (dataMark(*plan) != run.at("data").get<std::string>())
            throw InputError({.file = plan->config.data.train, .cause = "The data here is not what rank 0 has"});
    });
    (plan->config.checkpoint.processExclusion ? inTurn : together)(group, [&] { learner = makeLearner(*plan); });
    joinGradients(*plan, *learner);

    Trainer trainer(*plan, *learner, {}, [](const Event&) {}, {});
    resumeFrom(trainer, {});
    trainer.setExtensions(run.at("extensions"));
    if (!trainer.run()) return;
    loadWeights(trainer, {});
    try {
        if (plan->test.size() > 0) trainer.task().measure(*learner, Split::Test, 0, {});
    } catch (const Stopped&) {
        return;
    }
}

}

void followLeader(Group& group) {
    try {
        for (std::string run; !(run = group.gather("").front()).empty();) follow(group, Json::parse(run));
    } catch (const std::exception& error) {
        // If all ranks failed alike, the leader says so and ends the job meanwhile.
        std::this_thread::sleep_for(std::chrono::seconds(5));
        std::cerr << std::format("Error on rank {}: {}\n", group.rank(), describe(problemOf(error)));
        group.abort(1);
    }
}

void announceRun(const Plan& plan, const PlanOptions& options, Learner& learner, std::int64_t extensions) {
    auto& group = *plan.group;
    if (group.size() == 1) return;
    if (std::exchange(group.inRun, true)) group.abort(1);
    group.gather(jsonText({{"config", toYaml(plan.config)},
                           {"revision", plan.model.revision},
                           {"stand_in", options.modelStandIn.string()},
                           {"data", dataMark(plan)},
                           {"extensions", extensions}}));
    together(group, [] {});
    (plan.config.checkpoint.processExclusion ? inTurn : together)(group, [] {});
    joinGradients(plan, learner);
}

void dismissRanks(Group& group, int exitCode) {
    if (group.inRun) group.abort(exitCode);
    group.gather("");
}

}

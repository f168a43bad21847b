#include "core/cluster/launched_group.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/processes.h"

#include <algorithm>
#include <format>

namespace trainyard {
namespace {

std::int64_t launchedProcesses() {
    for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"})
        if (const auto count = parseInteger(environmentVariable(variable))) return *count;
    return 1;
}

LocalRank localRankIn(Group& group) {
    const auto hosts = group.gather(hostName());
    const auto cores = group.gather(hostName() + " " + join(usableCoreNames(), " "));
    const auto own = hosts.begin() + group.rank();
    return {static_cast<int>(std::count(hosts.begin(), own, *own)), static_cast<int>(std::ranges::count(hosts, *own)),
            static_cast<int>(std::ranges::count(cores, cores[group.rank()]))};
}

}

std::unique_ptr<Group> joinLaunchedGroup() {
    const auto launched = launchedProcesses();
    if (launched <= 1) return nullptr;
    std::unique_ptr<Group> group;
    try {
        group.reset(reinterpret_cast<Group* (*)()>(pluginFunction("trainyard_mpi", "trainyardJoinMpi"))());
    } catch (const Error& error) {
        throw InputError({.cause = "MPI could not be loaded: " + error.problem().cause,
                          .remedy = "Install Open MPI (openmpi-bin on Debian and Ubuntu, openmpi on Fedora)"});
    }
    if (group->size() != launched)
        throw InputError(
            {.cause = std::format("{} processes were started, but MPI connects {}", launched, group->size()),
             .remedy = "Start them with Open MPI's mpirun, or with srun --mpi=pmix"});
    group->localRank = localRankIn(*group);
    return group;
}

}

#pragma once

#include "core/comm/group.h"

#include <memory>

namespace trainyard {

// Joins the MPI job that mpirun or srun started this process in. Returns null, without loading MPI, if neither did.
// Throws InputError if MPI cannot be loaded.
std::unique_ptr<Group> joinLaunchedGroup();

}

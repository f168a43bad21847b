#pragma once

namespace trainyard::tests {

// From now on, ranks of a ThreadGroup that have a GPU of their own sum on the simulated one, as with NCCL.
void simulateNccl();

}

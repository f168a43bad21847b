#pragma once

namespace trainyard::tests {

// From now on, ranks of a ThreadGroup that have a GPU of their own sum on the device, as with NCCL.
// Unlike NCCL, it lets them all be on one.
void simulateNccl();

}

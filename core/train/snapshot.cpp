#include "core/train/snapshot.h"

#include "core/base/platform.h"
#include "core/train/trainer.h"

#include <array>
#include <cstring>

namespace trainyard {
namespace {

// Pages of zeros are left untouched, and so take no memory. Most of an embedding table's moments are such.
NamedTensors copyOf(NamedTensors tensors) {
    constexpr std::size_t page = 4096;
    static constexpr std::array<char, page> zeros{};
    for (auto& [name, tensor] : tensors) {
        const auto size = byteSize(tensor);
        const auto* from = static_cast<const char*>(tensor.bytes);
        const auto copy = zeroedPages(size);
        for (std::size_t start = 0; start < size; start += page)
            if (const auto count = std::min(page, size - start); std::memcmp(from + start, zeros.data(), count) != 0)
                std::memcpy(copy.get() + start, from + start, count);
        tensor.bytes = copy.get();
        tensor.owner = copy;
    }
    return tensors;
}

}

Snapshot takeSnapshot(Trainer& trainer, bool resumable, const Snapshot& earlier) {
    const auto& learner = trainer.learner();
    Snapshot snapshot{.batches = trainer.batchesTrained(), .frozen = learner.weights()};
    for (const auto& parameter : learner.parameters())
        if (parameter.trainable) snapshot.trained.insert(snapshot.frozen.extract(parameter.name));
    const bool unchanged = earlier.batches == snapshot.batches;
    snapshot.trained = unchanged ? earlier.trained : copyOf(snapshot.trained);
    if (!resumable) return snapshot;

    snapshot.state = trainer.saveState();
    snapshot.optimizer = unchanged && !earlier.state.is_null() ? earlier.optimizer : copyOf(learner.optimizerState());
    if (trainer.withinWindow()) snapshot.pending = copyOf(learner.gradients());
    if (const auto& logits = trainer.state().epochLogits; !logits.empty())
        snapshot.pending[epochLogitsName] = makeTensor({std::ssize(logits)}, logits);
    return snapshot;
}

}

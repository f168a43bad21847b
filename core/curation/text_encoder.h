#pragma once

#include "core/curation/vectors.h"
#include "core/data/batches.h"
#include "core/models/model_source.h"

namespace trainyard {

// What the learner's output layer reads for each of the rows. Throws Stopped or OutputsNotFinite.
Vectors outputLayerInputsOf(Learner& learner, const EncodedRows& rows, const Watcher& watcher);

// The encoder of a configuration, with no head. See RowEmbedder for which that is. Throws InputError or Stopped.
class TextEncoder {
public:
    TextEncoder(Config config, const Watcher& watcher);

    std::int64_t width() const;
    bool isFineTuned() const;
    Strings warningsAbout(const Examples& rows) const;
    // At length 1. A row's two texts are read together.
    Vectors encode(const Examples& rows, const Watcher& watcher);

private:
    Config m_config;
    std::optional<ModelSource> m_model;  // none for scratch/tiny
    std::unique_ptr<Learner> m_learner;
};

}

#pragma once

#include "core/predict/onnx_layers.h"

namespace trainyard {

// An encoder in an ONNX graph, over a padded batch. The padding may be at either end.
struct OnnxEncoding {
    OnnxValue hidden;  // [batch, length, width]
    OnnxValue mask;    // [batch, length]: 1.0 for a token, and 0.0 for padding
    OnnxValue places;  // [batch, length]: each token's place in its row, as a whole number from 0
};

struct OnnxEncoderOptions {
    bool takesTypes = false;  // without the input token_type_ids, all tokens have type 0
    bool int8 = false;
};

// Adds the graph's inputs, the embeddings and the blocks. With spec.infilling it also takes position_ids, and the
// tokens of the target's type see only the sources and those up to themselves.
OnnxEncoding addOnnxEncoder(OnnxLayers& layers, const LearnerSpec& spec, OnnxEncoderOptions options);

// What each head adds to a score for keys that lie these distances after the query. The heads become a last axis.
OnnxValue onnxRelativeBias(OnnxLayers& layers, const BlockSpec& block, const OnnxValue& distances);

// Added to a score, it leaves the softmax nothing. It is finite, so that a row of padding gives no NaN.
inline constexpr float onnxMaskedScore = -1e9F;

}

#pragma once

#include "core/predict/onnx_encoder.h"
#include "core/tasks/task_export.h"

namespace trainyard {

// Adds the spec's pooling and head to an ONNX graph, and returns what Learner::predict would: logits, or vectors. For
// infilling, those are the logits of each row's last token.
OnnxValue addOnnxHead(OnnxLayers& layers, const LearnerSpec& spec, const TaskExport& task,
                      const OnnxEncoding& encoding);

}

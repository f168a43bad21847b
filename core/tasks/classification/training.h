#pragma once

#include "core/models/label_head.h"
#include "core/tasks/task_definition.h"

namespace trainyard {

LabelHead classificationHead(const LabelSet& labels, bool poolsByMean);
PreparedTask prepareClassification(const TaskSetup& setup);

}

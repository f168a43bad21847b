#include "core/tasks/task_definition.h"

#include "core/data/columns.h"

namespace trainyard {

Table TaskDefinition::previewTable(TrainingFile& file) const {
    auto table = file.takeTable();
    settleHeader(table, file.config().data);
    return table;
}

void TaskDefinition::adoptLabels(Dataset& dataset, const std::string& task, const Strings& labels) const {
    dataset.task = task;
    relabel(dataset, labels);
}

}

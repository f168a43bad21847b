#pragma once

#include "ui/tasks/task_view.h"

namespace trainyard::ui {

// What the views of chat and preference have in common.
class DecoderView : public TaskView {
public:
    Strings commonSettings() const override;
    bool hasSamples() const override { return true; }

protected:
    // With the rows as the model gets them.
    static DataSummary summarizeRendered(const std::shared_ptr<const Dataset>& dataset, const QString& answers);
};

const TaskView& chatView();

}

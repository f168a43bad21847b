#pragma once

#include "core/tasks/generation/generator.h"
#include "core/tasks/generation/language_head.h"
#include "core/tasks/task_definition.h"

namespace trainyard {

class GenerationPlan final : public TaskPlan {
public:
    explicit GenerationPlan(const TaskSetup& setup);

    const Infilling& infilling() const { return m_infilling; }
    const ReferenceSet& referencesOf(Split split) const { return split == Split::Test ? m_test : m_valid; }

    const Head& head() const override { return m_head; }
    std::unique_ptr<Task> start(const TaskContext& context) const override;
    std::string describeRows(const LabelSet& labels) const override;
    std::string otherLengthLimit(const Config& config) const override;
    bool trainsEveryEmbedding() const override { return true; }

private:
    Infilling m_infilling;
    LanguageHead m_head;
    ReferenceSet m_valid;
    ReferenceSet m_test;
};

PreparedTask prepareGeneration(const TaskSetup& setup);

}

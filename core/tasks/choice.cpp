#include "core/tasks/choice.h"

#include "core/data/table.h"
#include "core/tasks/registry.h"

#include <algorithm>
#include <format>

namespace trainyard {
namespace {

struct TaskCandidate {
    const TaskDefinition* task = nullptr;
    Recognition recognition;

    std::string name() const { return task->names().front().name; }
};

Recognition recognitionBy(const TaskDefinition& task, TrainingFile& file) {
    try {
        return task.recognize(file);
    } catch (const InputError&) {
        return {};  // the task that is chosen meets the same fault, and reports it
    }
}

}

const TaskDefinition* findTask(const std::string& name) {
    for (const auto* task : registeredTasks())
        if (std::ranges::count(task->names(), name, &TaskName::name) > 0) return task;
    return nullptr;
}

const TaskDefinition& taskNamed(const std::string& name) {
    if (const auto* task = findTask(name)) return *task;
    throw InputError({.key = "task",
                      .cause = std::format("There is no task {} in this version of Trainyard", inQuotes(name)),
                      .remedy = "Use the version that made this, or a later one"});
}

TaskName describeTask(const std::string& name) {
    for (const auto* task : registeredTasks())
        for (const auto& each : task->names())
            if (each.name == name) return each;
    return registeredTasks().front()->names().front();
}

std::string mainMetricOf(const std::string& task, const std::string& monitor,
                         const std::function<bool(const std::string&)>& isKnown) {
    if (monitor.starts_with("valid_") && monitor != "valid_loss") return monitor.substr(monitor.find('_') + 1);
    for (const auto& metric : describeTask(task).loggedMetrics)
        if (isKnown(metric)) return metric;
    return "loss";
}

TaskChoice chooseTask(TrainingFile& file) {
    const auto& config = file.config();
    if (config.task != "auto") return {.task = &taskNamed(config.task)};

    std::vector<TaskCandidate> candidates;
    for (const auto* task : registeredTasks()) candidates.push_back({task, recognitionBy(*task, file)});
    const auto fitOf = [](const TaskCandidate& candidate) { return candidate.recognition.fit; };
    const auto best = *std::ranges::max_element(candidates, {}, fitOf);
    TaskChoice choice{.task = best.task, .reason = best.recognition.reason};
    for (const auto& other : candidates) {
        // Questions with answers suit generation, but who has them may well want another kind of model: one that
        // chats, or one that reads each text alone.
        const bool isAlternative = fitOf(best) == Fit::Likely && fitOf(other) == Fit::Possible &&
                                   (other.task->needsDecoder() || other.task->predictsLoneTexts());
        if (other.task == best.task || (fitOf(other) != fitOf(best) && !isAlternative)) continue;
        if (fitOf(other) != Fit::Possible)
            throw config.errorAt("task",
                                 std::format("Two tasks fit this data: {}, because {}; and {}, because {}", best.name(),
                                             best.recognition.reason, other.name(), other.recognition.reason),
                                 std::format("Set task to {} or {}", best.name(), other.name()));
        choice.warnings.push_back(
            std::format("The task {0} may fit too, because {1}. If that is meant, set task to {0}", other.name(),
                        other.recognition.reason));
    }
    return choice;
}

const TaskDefinition& taskOfModel(const ModelSource& model) {
    const auto& tasks = registeredTasks();
    const auto found = std::ranges::find_if(tasks, [&](const TaskDefinition* task) { return task->isTaskOf(model); });
    return found == tasks.end() ? *tasks.front() : **found;
}

Strings taskFileExtensions() {
    Strings extensions;
    for (const auto* task : registeredTasks())
        std::ranges::copy(task->fileExtensions(), std::back_inserter(extensions));
    return extensions;
}

bool isTrainingFile(const std::filesystem::path& file) {
    return isDataFile(file) || std::ranges::count(taskFileExtensions(), dataFormatOf(file)) > 0;
}

}

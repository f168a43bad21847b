#pragma once

#include "core/comm/group.h"
#include "core/compat/released_plan.h"
#include "core/config/recipe.h"
#include "core/data/dataset.h"
#include "core/models/model_source.h"
#include "core/tasks/task.h"
#include "core/train/schedules.h"

namespace trainyard {

class TaskPlan;
struct KeptRows;

// A configuration with its data and model read and checked: all that the loop needs but the weights.
struct Plan {
    Config config;  // with each "auto" resolved
    LabelSet labels;
    ModelSource model;
    EncodedRows train;
    EncodedRows valid;
    EncodedRows test;
    TRAINYARD_RELEASED_PLAN_MEMBERS;
    StepCounts steps;
    TrainingSpec training;
    std::vector<float> newHeadBias;  // empty for zeros
    ComputeSpec compute;
    MetricCatalogue metrics;
    Monitor checkpointMonitor;
    Monitor stoppingMonitor;
    Monitor plateauMonitor;
    Strings warnings;
    Strings notes;
    Group* group = &alone();
    std::shared_ptr<const TaskPlan> task;
    std::string taskReason;                    // why auto chose it; empty if the configuration names it
    RecipeChoices choices;                     // empty on a resume, which finds them among its settings
    std::string headline;                      // the metric that the task goes by
    std::string suggestedBase;                 // a model that knows the data's script, if model.base does not
    std::int64_t addedRows = 0;                // see PreparedTask
    std::vector<std::int64_t> foldRows;        // in a fold's copy of the plan: the only training rows that it trains on
    std::shared_ptr<const KeptRows> keptRows;  // if PlanOptions::keepsRows
    std::string corrections;                   // see Dataset
    std::int64_t rowsFromCorrections = 0;      // the first of addedRows
    std::vector<std::int64_t> foldOfRow;       // of each data row, if the folds were dealt before it was corrected

    // The training rows that come from the user's file.
    std::int64_t dataRows() const { return train.size() - addedRows; }
    // With those that corrections added.
    std::int64_t usersRows() const { return dataRows() + rowsFromCorrections; }
    std::int64_t labelCount() const { return std::ssize(labels.names); }
    // A coordinator with no validation rows uses the scores that the sites report.
    bool validates() const { return valid.size() > 0 || config.train.folds > 0 || config.coordinates(); }
    bool keepsBest() const { return config.checkpoint.topk != 0 && validates(); }
    bool searchesThreshold() const { return config.metrics.thresholdSearch != "none"; }
    ScheduleSetup scheduleSetup() const {
        return {config.schedule, steps, config.optimizer.lr, model.spec.width, plateauMonitor};
    }
};

struct PlanOptions {
    std::optional<DerivedMetric> monitor;  // takes the place of checkpoint.monitor
    std::string previousMonitor;           // the metric that the monitor matched before a resume
    std::string modelRevision;
    std::filesystem::path modelStandIn;  // read instead of model.base
    const Dataset* dataset = nullptr;    // if it has been read already
    std::string vocabulary;              // for scratch/tiny, in place of one learnt from the rows
    Group* group = &alone();
    bool settingsAreResolved = false;  // they are a run's own, so the auto recipe has nothing left to choose
    bool keepsRows = false;            // whether the plan has the held-out rows as text too, for the run's folder
    bool postponesWeights = false;     // leaves the download of a decoder's weights to fetchWeights
};

// These throw InputError, pointing at the line of the setting at fault, or Stopped.
Plan makePlan(Config config, const Watcher& watcher, const PlanOptions& options = {});
// Downloads the weights that a plan has postponed, if any.
void fetchWeights(Plan& plan, const Watcher& watcher);
// With the validation split that the recipe asks for, and then corrected.
Dataset readPlannedData(const Config& config, const Watcher& watcher = {});
std::string vocabularyOf(const Examples& rows, std::string_view alsoFrom = {});
// The plan must outlive the task.
std::unique_ptr<Task> makeTask(const Plan& plan);
LearnerSpec learnerSpecOf(const Plan& plan);
// Adds to the plan's notes.
std::unique_ptr<Learner> makeLearner(Plan& plan);

}

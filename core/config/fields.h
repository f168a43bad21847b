#pragma once

#include "core/config/config.h"

#include <limits>

namespace trainyard {

// Released programs visit every alternative, so none can be added.
using Slot = std::variant<bool*, std::optional<bool>*, std::int64_t*, double*, std::optional<double>*, std::string*,
                          std::filesystem::path*, std::optional<Column>*, std::vector<Column>*, Strings*, LabelNames*,
                          ClassWeights*, Formulas*>;

struct Range {
    double minimum = -std::numeric_limits<double>::infinity();
    double maximum = std::numeric_limits<double>::infinity();
    bool excludesMinimum = false;
    bool excludesMaximum = false;
};

struct Field {
    enum Trait : unsigned {
        Common = 1U,        // on the form's first page
        FreeOnResume = 2U,  // may differ when a run is resumed
        Folder = 4U,        // names a folder rather than a file
        ForLabels = 8U,
        ForGeneration = 16U,
        ForSite = 32U,
        ForCoordinator = 64U,
        ForDecoders = 128U,  // chat and preference
        ForEmbedding = 256U,
        WholeNumbers = 512U,  // the texts of its list are such
    };

    std::string key;
    std::string label;
    Slot (*slot)(Config&) = nullptr;
    std::string help;
    unsigned traits = 0;
    Range range;
    Strings choices;         // empty if any text will do
    Strings notForTraining;  // those of the choices that only using a model allows, which the form leaves out

    bool has(Trait trait) const { return (traits & trait) != 0; }
    // Whether the configuration's task and its role in a federation have any use for it.
    bool matters(const Config& config) const;
    bool mattersToTask(const Config& config) const;
    // The key up to its last dot.
    std::string section() const;
    // Whether this field turns the rest of its section on or off.
    bool isSwitch() const { return key.ends_with(".enabled"); }
};

// Every setting, in the order of config.yaml. Parsing, --set, the form and the reference page all come from this.
const std::vector<Field>& fields();
const Field* findField(const std::string& key);
// Throws InputError with the nearest valid key.
const Field& fieldFor(const std::string& key);
// Whether `key` is a group of fields, such as model.lora.
bool isSection(const std::string& key);
// Whether the task's configurations keep the plain recipe when they set how to train, as scripts expect of them.
bool predatesAutoRecipe(const std::string& task);
// "at least 1", "from 0 to below 1", or nothing for no limit.
std::string describe(const Range& range);

}

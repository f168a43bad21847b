#pragma once

#include "core/predict/loaded_model.h"
#include "core/tasks/classification/predictions.h"

namespace trainyard::tests {

// What the classifier in this folder gives each label for one text.
inline std::vector<double> labelProbabilities(const std::filesystem::path& model, const std::string& text) {
    const auto predictions = LoadedModel(model).predict({{.text = text}});
    return dynamic_cast<const LabelPredictions&>(*predictions).rows().at(0).probabilities;
}

}

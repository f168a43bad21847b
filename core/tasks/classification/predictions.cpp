#include "core/tasks/classification/predictions.h"

#include <algorithm>
#include <format>

namespace trainyard {

LabelPredictions::LabelPredictions(const Evaluation& evaluation) : m_labels(evaluation.labels) {
    const auto& scores = evaluation.scores;
    const auto probabilities = probabilitiesOf(scores);
    const auto decisions = decide(scores, probabilities, evaluation.threshold);
    for (std::int64_t first = 0; first < std::ssize(probabilities); first += scores.labels) {
        auto& row = m_rows.emplace_back();
        row.probabilities.assign(probabilities.begin() + first, probabilities.begin() + first + scores.labels);
        for (int label = 0; label < scores.labels; ++label)
            if (decisions[first + label] != 0) row.labels.push_back(label);
        std::ranges::stable_sort(row.labels, std::greater(), [&](int label) { return row.probabilities[label]; });
    }
}

Strings LabelPredictions::predictedNames(std::size_t row) const {
    Strings names;
    for (const int label : m_rows[row].labels) names.push_back(m_labels.names[label]);
    return names;
}

void LabelPredictions::addKeys(std::size_t row, Json& object) const {
    const auto names = predictedNames(row);
    if (m_labels.multiLabel)
        object["labels"] = names;
    else
        object["label"] = names.front();
    std::vector<std::pair<std::string, Json>> probabilities;
    probabilities.reserve(m_labels.names.size());
    for (std::size_t i = 0; i < m_labels.names.size(); ++i)
        probabilities.emplace_back(m_labels.names[i], m_rows[row].probabilities[i]);
    object["probabilities"] = Json::object_t(probabilities.begin(), probabilities.end());
}

Strings LabelPredictions::columns() const {
    Strings header{m_labels.multiLabel ? "labels" : "label"};
    for (const auto& name : m_labels.names) header.push_back("p_" + name);
    return header;
}

Strings LabelPredictions::cells(std::size_t row) const {
    Strings line{join(predictedNames(row), ",")};
    for (const double probability : m_rows[row].probabilities) line.push_back(std::format("{:.6f}", probability));
    return line;
}

// With several labels a row, leaving one out is a choice too.
double LabelPredictions::confidence(std::size_t row) const {
    const auto& [labels, probabilities] = m_rows[row];
    if (!m_labels.multiLabel) return probabilities[labels.front()];
    double least = 1;
    for (int label = 0; label < std::ssize(probabilities); ++label)
        least =
            std::min(least, std::ranges::count(labels, label) > 0 ? probabilities[label] : 1 - probabilities[label]);
    return least;
}

std::string LabelPredictions::summary(std::size_t row) const {
    Strings parts;
    for (const int label : m_rows[row].labels)
        parts.push_back(std::format("{} ({:.4f})", m_labels.names[label], m_rows[row].probabilities[label]));
    return parts.empty() ? "No label is above the threshold" : join(parts, ", ");
}

}

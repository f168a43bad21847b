#include "core/curation/fold_probes.h"

#include "core/backend/vector_products.h"
#include "core/data/batches.h"
#include "core/train/folds.h"

#include <cmath>

namespace trainyard {
namespace {

// With more rows, half as many folds lose next to nothing.
constexpr std::int64_t mostRowsForAllFolds = 5000;
constexpr std::int64_t heldOutRowsToTune = 600;
constexpr std::size_t mostTuningFolds = 3;

class FoldFitter {
public:
    FoldFitter(const LabelledVectors& data, const std::vector<Fold>& folds, const LossSpec& loss,
               const Watcher& watcher)
        : m_data(data), m_folds(folds), m_loss(loss), m_watcher(watcher), m_layers(folds.size()) {}

    std::vector<LinearLayer> fitAll() && {
        const double penalty = choosePenalty();
        for (std::size_t fold = 0; fold < m_folds.size(); ++fold)
            fit(fold, penalty, {"Fitting the probes", static_cast<std::int64_t>(fold), std::ssize(m_folds)});
        return std::move(m_layers);
    }

private:
    // It starts from this fold's last fit. Another fold's would be quicker, but has seen the held-out rows.
    void fit(std::size_t fold, double penalty, const Progress& progress) {
        m_layers[fold] =
            fitLinearProbe(m_data, m_folds[fold].trained,
                           {.loss = m_loss, .penalty = penalty, .start = m_layers[fold], .onEvaluation = [&] {
                                m_watcher.report(progress);
                            }});
    }

    double heldOutLoss(double penalty) {
        double total = 0;
        std::int64_t rows = 0;
        for (std::size_t fold = 0; fold < mostTuningFolds && rows < heldOutRowsToTune; ++fold) {
            fit(fold, penalty, {"Tuning the probes"});
            const auto& heldOut = m_folds[fold].heldOut;
            total += lossOf(logitsOf(m_layers[fold], m_data, heldOut), m_data, heldOut, m_loss);
            rows += std::ssize(heldOut);
        }
        return total;
    }

    // A weaker penalty has to earn its place, because it lets a probe learn the wrong labels of other rows.
    double choosePenalty() {
        constexpr double leastGain = 0.02;
        const double strongest = m_loss.kind == LossKind::SquaredError ? 10 : 1;
        double chosen = strongest;
        double best = INFINITY;
        for (const double penalty : {10.0, 3.0, 1.0, 0.3, 0.1, 0.03}) {
            if (penalty > strongest) continue;
            const double loss = heldOutLoss(penalty);
            if (!(loss < best)) break;
            if (loss > (1 - leastGain) * best) continue;
            best = loss;
            chosen = penalty;
        }
        return chosen;
    }

    const LabelledVectors& m_data;
    const std::vector<Fold>& m_folds;
    const LossSpec& m_loss;
    const Watcher& m_watcher;
    std::vector<LinearLayer> m_layers;
};

}

FoldProbes::FoldProbes(const LabelledVectors& data, std::span<const TextKey> keys, std::span<const int> groups,
                       const LossSpec& loss, const Watcher& watcher) {
    std::vector<Fold> folds(std::ssize(keys) > mostRowsForAllFolds ? mostFolds / 2 : mostFolds);
    auto order = rowOrder(std::ssize(keys), 0, 0, false);
    std::ranges::stable_sort(order, {}, [&](std::int64_t row) { return std::pair(groups[row], keys[row]); });
    for (const auto row : order) {
        const auto own = m_foldOfKey.try_emplace(keys[row], m_foldOfKey.size() % folds.size()).first->second;
        for (std::size_t fold = 0; fold < folds.size(); ++fold)
            (fold == own ? folds[fold].heldOut : folds[fold].trained).push_back(row);
    }
    m_layers = FoldFitter(data, folds, loss, watcher).fitAll();
}

std::vector<float> FoldProbes::heldOutLogits(const Vectors& vectors, std::span<const TextKey> keys) const {
    std::vector<RowNumbers> rowsOfFold(m_layers.size());
    for (std::int64_t row = 0; row < vectors.rows(); ++row) {
        const auto known = m_foldOfKey.find(keys[row]);
        rowsOfFold[known == m_foldOfKey.end() ? 0 : known->second].push_back(row);
    }
    const auto outputs = m_layers.front().bias.size();
    std::vector<float> logits(vectors.rows() * outputs);
    for (std::size_t fold = 0; fold < m_layers.size(); ++fold) {
        const auto& rows = rowsOfFold[fold];
        const auto products = dotProducts(vectors.select(rows).values, m_layers[fold].weight, vectors.width);
        for (std::size_t i = 0; i < rows.size(); ++i)
            std::ranges::transform(std::span(products).subspan(i * outputs, outputs), m_layers[fold].bias,
                                   &logits[rows[i] * outputs], std::plus());
    }
    return logits;
}

}

#include "ui/pages/model/answer_view.h"

#include "core/predict/predictor.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace trainyard::ui {

AnswerView::AnswerView(const char* name)
    : m_answer(shrinkable(makeLabel({}, Tone::PageTitle))), m_written(wrapping(makeLabel({}, Tone::PageTitle))),
      m_table(new TableOf<std::pair<std::string, double>>("probabilities", tr("Probabilities"))) {
    m_answer->setObjectName(name);
    m_answer->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_answer);
    layout->addWidget(m_written, 1);
    layout->addWidget(m_table, 1);
    m_written->setObjectName(QString(name) + "Text");
    m_written->setAlignment(Qt::AlignTop);
    m_written->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_written->setTextInteractionFlags(Qt::TextSelectableByMouse);
    connect(&m_background, &Background::failed, this, [this](const Problem& problem) { setModel({}, toQt(problem)); });
}

void AnswerView::setModel(const std::filesystem::path& folder, const QString& hint) {
    if (!folder.empty() && folder == m_folder) return;
    m_folder = folder;
    m_background.cancel();
    m_predictor.reset();
    m_table->setEmptyState(folder.empty() ? hint : tr("Loading…"));
    showPrediction({});
    if (folder.empty()) return;
    m_background.run(
        [folder](const Watcher& watcher) { return std::make_shared<Predictor>(folder, Strings(), watcher); },
        [this](const std::shared_ptr<Predictor>& predictor) {
            m_predictor = predictor;
            m_table->setEmptyState(tr("Type a text above."));
            emit loaded(static_cast<int>(predictor->sourceCount()));
            predict();
        });
}

void AnswerView::answer(const Strings& texts, std::optional<double> threshold) {
    m_texts = texts;
    m_threshold = threshold;
    predict();
}

void AnswerView::predict() {
    if (!m_predictor) return;
    m_background.cancel();
    if (trimmed(join(m_texts, "")).empty()) {
        showPrediction({});
        return;
    }
    auto texts = m_texts;
    texts.resize(m_predictor->sourceCount());
    m_background.run(
        [predictor = m_predictor, row = exampleOf(texts), threshold = m_threshold](const Watcher& watcher) {
            if (threshold) predictor->setThreshold(*threshold);
            return predictor->predict({row}, watcher).front();
        },
        [this](const Prediction& prediction) { showPrediction(prediction); });
}

void AnswerView::showPrediction(const Prediction& prediction) {
    m_written->setText(toQt(prediction.text));
    m_written->setVisible(!prediction.text.empty());
    for (auto* widget : std::initializer_list<QWidget*>{m_answer, m_table}) widget->setVisible(prediction.text.empty());
    QStringList chosen;
    for (const int label : prediction.labels) chosen << toQt(m_predictor->labels().names[label]);
    if (chosen.isEmpty() && !prediction.probabilities.empty()) chosen << tr("No label is above the threshold");
    m_answer->setText(chosen.join(", "));

    Results shares;
    for (std::size_t label = 0; label < prediction.probabilities.size(); ++label)
        shares.emplace_back(m_predictor->labels().names[label], prediction.probabilities[label]);
    std::ranges::stable_sort(shares, std::greater(), &Results::value_type::second);
    m_table->setRows(shares,
                     {{tr("Label"), [](const auto& share) { return withBar(textCell(share.first), share.second); }},
                      {tr("Probability"), [](const auto& share) { return numberCell(share.second, 3); }}});
}

}

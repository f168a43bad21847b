#include "ui/checkpoints/try_panel.h"

#include "core/predict/predictor.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QGridLayout>
#include <QLineEdit>
#include <QProgressBar>

#include <numeric>

namespace trainyard::ui {
namespace {

constexpr int shownLabels = 4;
constexpr int barSteps = 1000;

}

TryPanel::TryPanel()
    : m_source(shrinkable(makeLabel({}, Tone::Muted))), m_text(new QLineEdit), m_pair(new QLineEdit),
      m_answer(shrinkable(makeLabel({}, Tone::Heading))) {
    m_source->setObjectName("loadedCheckpoint");
    m_text->setObjectName("tryText");
    m_text->setPlaceholderText(tr("Type a text"));
    m_pair->setPlaceholderText(tr("Type the second text"));
    m_answer->setObjectName("answer");
    for (auto* edit : {m_text, m_pair}) {
        edit->setAccessibleName(edit->placeholderText());
        connect(edit, &QLineEdit::textChanged, this, &TryPanel::predict);
    }

    auto* scores = new QGridLayout;
    scores->setVerticalSpacing(2);
    scores->setColumnStretch(0, 3);
    scores->setColumnStretch(1, 2);
    for (int i = 0; i < shownLabels; ++i) {
        const auto& row = m_rows.emplace_back(Row{shrinkable(makeLabel()), new QProgressBar, makeLabel()});
        row.label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        row.bar->setRange(0, barSteps);
        row.bar->setTextVisible(false);
        row.bar->setFixedHeight(8);
        row.share->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
        scores->addWidget(row.label, i, 0);
        scores->addWidget(row.bar, i, 1);
        scores->addWidget(row.share, i, 2);
    }
    auto* header = new QHBoxLayout;
    header->addWidget(makeLabel(tr("Try it"), Tone::Heading));
    header->addStrut(m_text->sizeHint().height());
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(header);
    for (auto* widget : std::initializer_list<QWidget*>{m_source, m_text, m_pair, m_answer}) layout->addWidget(widget);
    layout->addLayout(scores);
    layout->addStretch();

    connect(&m_background, &Background::failed, this, [this](const Problem& problem) {
        unload();
        emit failed(problem);
    });
    unload();
}

void TryPanel::unload() {
    m_background.cancel();
    m_predictor.reset();
    m_source->setText(tr("Load a checkpoint first"));
    m_text->setEnabled(false);
    m_pair->hide();
    showPrediction({});
}

void TryPanel::load(const std::filesystem::path& checkpoint) {
    unload();
    m_source->setText(tr("Loading…"));
    m_background.run(
        [checkpoint](const Watcher& watcher) { return std::make_shared<Predictor>(checkpoint, Strings(), watcher); },
        [this](const std::shared_ptr<Predictor>& predictor) {
            m_predictor = predictor;
            m_source->setText(toQt(predictor->folder().filename()));
            m_source->setToolTip(plainToolTip(toQt(predictor->folder())));
            m_pair->setVisible(predictor->dataSettings().textPair.has_value());
            m_text->setEnabled(true);
            m_text->setFocus();
            predict();
        });
}

void TryPanel::predict() {
    if (!m_predictor) return;
    m_background.cancel();
    if (m_text->text().trimmed().isEmpty()) {
        showPrediction({});
        return;
    }
    Example row{.text = m_text->text().toStdString()};
    if (!m_pair->isHidden()) row.pair = m_pair->text().toStdString();
    m_background.run(
        [predictor = m_predictor, row](const Watcher& watcher) { return predictor->predict({row}, watcher).front(); },
        [this](const Prediction& prediction) { showPrediction(prediction); });
}

void TryPanel::showPrediction(const Prediction& prediction) {
    const auto& probabilities = prediction.probabilities;
    const auto nameOf = [&](std::size_t label) { return toQt(m_predictor->labels().names[label]); };
    QStringList chosen;
    for (const int label : prediction.labels) chosen << nameOf(label);
    if (chosen.isEmpty() && !probabilities.empty()) chosen << tr("No label is above the threshold");
    m_answer->setText(chosen.join(", "));

    std::vector<std::size_t> order(probabilities.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t label) { return probabilities[label]; });
    for (std::size_t i = 0; i < m_rows.size(); ++i) {
        const auto& [label, bar, share] = m_rows[i];
        for (auto* widget : std::initializer_list<QWidget*>{label, bar, share}) widget->setVisible(i < order.size());
        if (i >= order.size()) continue;
        const double probability = probabilities[order[i]];
        label->setText(nameOf(order[i]));
        bar->setValue(static_cast<int>(std::lround(probability * barSteps)));
        share->setText(tr("%L1%").arg(100 * probability, 0, 'f', 1));
    }
}

}

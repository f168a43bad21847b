#include "ui/tasks/classification/classification_analysis.h"

#include "core/predict/loaded_model.h"
#include "core/tasks/classification/report.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QCheckBox>
#include <QSlider>
#include <QSplitter>

#include <numeric>

namespace trainyard::ui {
namespace {

constexpr std::size_t mostRowsListed = 10'000;
constexpr double sliderSteps = 100;

}

ClassificationAnalysis::ClassificationAnalysis()
    : m_controls(new QWidget), m_sliderTitle(makeLabel()), m_slider(new QSlider(Qt::Horizontal)),
      m_sliderValue(makeLabel()), m_byLabel(new QCheckBox(tr("Each label's own"))), m_matrix(new ConfusionMatrix),
      m_whole(new QCheckBox(tr("Whole matrix"))),
      m_pairs(new TableOf<Mistakes::Pair>("pairs", tr("Most confused pairs"))),
      m_rowsTitle(shrinkable(makeLabel({}, Tone::Heading))),
      m_cellRows(new TableOf<std::int64_t>("cellRows", tr("Rows behind the cell"))),
      m_labels(new TableOf<int>("labelScores", tr("Labels"))),
      m_mistakes(new TableOf<std::int64_t>("mistakes", tr("Mistakes"))) {
    const int unit = m_controls->fontMetrics().height();
    m_slider->setObjectName("threshold");
    m_slider->setRange(0, static_cast<int>(sliderSteps) - 1);
    m_slider->setFixedWidth(unit * 9);
    m_sliderTitle->setBuddy(m_slider);
    m_byLabel->setObjectName("ownThresholds");
    m_byLabel->setToolTip(tr("Use the threshold that was found for each label, as the Labels tab lists them"));
    m_controls->setLayout(rowOf({m_sliderTitle, m_byLabel, m_slider, m_sliderValue}));
    m_controls->layout()->setContentsMargins({});

    auto* caption = makeLabel(tr("True label down, predicted across"), Tone::Heading);
    caption->setMinimumHeight(m_whole->sizeHint().height());
    auto* pairsTitle = makeLabel(tr("Most confused pairs"), Tone::Heading);
    pairsTitle->setMinimumHeight(caption->minimumHeight());
    auto* tables = makeSplitter("pairsSplit", Qt::Vertical, stacked(rowOf({pairsTitle}), m_pairs),
                                stacked(rowOf({m_rowsTitle}), m_cellRows), 45);
    m_confusion = makeSplitter("confusionSplit", Qt::Horizontal, stacked(rowOf({caption, m_whole}, caption), m_matrix),
                               tables, 53);
    m_confusion->setContentsMargins(0, unit / 2, 0, 0);
    m_pairs->followFirstRow();
    connect(m_slider, &QSlider::valueChanged, this, &ClassificationAnalysis::moveSlider);
    connect(m_byLabel, &QCheckBox::clicked, this, [this] {
        showSlider();
        emit thresholdChanged();
        rescore();
    });
    connect(m_whole, &QCheckBox::toggled, m_matrix, &ConfusionMatrix::setWhole);
    connect(m_matrix, &ConfusionMatrix::isLargeChanged, m_whole, &QWidget::setVisible);
    connect(m_matrix, &ConfusionMatrix::cellPicked, this, &ClassificationAnalysis::showCell);
    connect(m_pairs, &DataTable::picked, this, &ClassificationAnalysis::showPair);
    connect(m_pairs, &DataTable::clicked, this, &ClassificationAnalysis::showPair);
}

QList<Tab> ClassificationAnalysis::tabs() const {
    return {{.title = tr("&Confusion"), .page = m_confusion},
            {.title = tr("&Labels"), .page = m_labels},
            {.title = tr("&Mistakes"), .page = m_mistakes}};
}

void ClassificationAnalysis::setModel(const LoadedModel& model) {
    const auto& labels = model.labels();
    m_threshold = labels.multiLabel || labels.names.size() == 2 ? std::optional(model.threshold()) : std::nullopt;
    const QSignalBlocker blocker(m_slider);
    m_slider->setValue(qRound(m_threshold.value_or(model.leastConfidence().value_or(0)) * sliderSteps));
    m_ownLeastConfidence = model.leastConfidence();
    m_sliderTitle->setText(m_threshold ? tr("Threshold") : tr("Least confidence"));
    m_slider->setToolTip(
        m_threshold ? tr("A label counts when its probability is above this")
                    : tr("See how many rows are answered, and how well, if less sure answers are left to a person"));
    m_ownThresholds.clear();
    for (const auto& [label, threshold] : model.thresholds()) m_ownThresholds.push_back(threshold);
    m_byLabel->setVisible(!m_ownThresholds.empty());
    m_byLabel->setChecked(!m_ownThresholds.empty());
    showSlider();
}

bool ClassificationAnalysis::usesOwnThresholds() const { return m_byLabel->isChecked(); }

std::optional<double> ClassificationAnalysis::threshold() const {
    return usesOwnThresholds() ? std::nullopt : m_threshold;
}

std::optional<double> ClassificationAnalysis::leastConfidence() const {
    if (m_threshold) return std::nullopt;
    // The model's own may lie between two of the slider's steps.
    return m_slider->value() == qRound(m_ownLeastConfidence.value_or(0) * sliderSteps) ? m_ownLeastConfidence
                                                                                       : sliderPosition();
}

void ClassificationAnalysis::showSlider() {
    m_sliderValue->setText(numberCell(sliderPosition(), 2).text);
    m_slider->setEnabled(!usesOwnThresholds());
    m_sliderValue->setEnabled(!usesOwnThresholds());
}

double ClassificationAnalysis::sliderPosition() const { return m_threshold.value_or(m_slider->value() / sliderSteps); }

void ClassificationAnalysis::moveSlider() {
    if (m_threshold) m_threshold = m_slider->value() / sliderSteps;
    showSlider();
    emit thresholdChanged();
    emit figuresChanged();
    rescore();
}

void ClassificationAnalysis::rescore() {
    if (!m_analysis || !m_threshold || m_rescoring.busy()) return;
    const auto& shown = m_analysis->evaluation;
    const auto own = usesOwnThresholds() ? m_ownThresholds : std::vector<double>();
    if (m_threshold == shown.threshold && own == shown.scores.thresholds) return;
    m_rescoring.run([analysis = m_analysis, threshold = *m_threshold,
                     own](const Watcher&) { return std::make_shared<const Analysis>(analysis->at(threshold, own)); },
                    [this](const SharedAnalysis& analysis) { showAnalysis(analysis); });
}

QStringList ClassificationAnalysis::figures() const {
    if (!m_analysis) return {};
    const auto rows = m_analysis->rows->size();
    const QStringList count{tr("%L1 rows").arg(rows)};
    if (!m_threshold && sliderPosition() > 0) {
        const auto [answered, right] = m_analysis->mistakes.coverageAt(sliderPosition());
        const double percent = 100.0 * static_cast<double>(answered) / static_cast<double>(rows);
        const double accuracy = static_cast<double>(right) / static_cast<double>(answered);
        return count + QStringList{tr("%L1% answered").arg(percent, 0, 'f', 1),
                                   tr("accuracy of those %1").arg(numberCell(accuracy).text)};
    }
    const auto names = m_analysis->evaluation.labels.multiLabel
                           ? Strings{"f1_macro", "f1_micro", "precision_micro", "recall_micro"}
                           : Strings{"accuracy", "f1_macro", "loss"};
    return count + figuresOf(m_analysis->report.metrics, names);
}

void ClassificationAnalysis::present(std::shared_ptr<const ScoreReport> report) {
    const auto* analysis = &dynamic_cast<const ClassificationReport&>(*report).analysis();
    showAnalysis({std::move(report), analysis});
}

void ClassificationAnalysis::showNothing(const QString& reason) {
    m_rescoring.cancel();
    m_analysis.reset();
    m_matrix->present(nullptr);
    m_whole->hide();
    m_rowsTitle->setText(tr("Rows"));
    for (auto* table : std::initializer_list<DataTable*>{m_pairs, m_cellRows, m_labels, m_mistakes}) {
        table->setEmptyState(table == m_cellRows ? QString() : reason);
        table->setContents({});
    }
}

void ClassificationAnalysis::showAnalysis(SharedAnalysis analysis) {
    m_analysis = std::move(analysis);
    m_pairs->setEmptyState(tr("No label was taken for another."));
    m_mistakes->setEmptyState(tr("Every row is right."));
    m_cellRows->setEmptyState(tr("Pick a cell with a number, or a pair, to see its rows."));
    m_cellRows->setContents({});
    m_rowsTitle->setText(tr("Rows"));
    m_matrix->present(m_analysis);
    m_whole->setVisible(m_matrix->isLarge());
    showLabels();
    showRows(*m_mistakes, m_analysis->mistakes.wrongRows(), true);
    showPairs();
    emit figuresChanged();
    rescore();  // the slider may have moved meanwhile
}

void ClassificationAnalysis::showPairs() {
    using Pair = Mistakes::Pair;
    const auto name = [analysis = m_analysis](int label) { return textCell(analysis->namesOf({label})); };
    m_pairs->setRows(m_analysis->mistakes.confusedPairs(),
                     {{tr("True"), [name](const Pair& pair) { return name(pair.cell.truth); }},
                      {tr("Taken for"), [name](const Pair& pair) { return name(pair.cell.predicted); }},
                      {tr("Rows"), [](const Pair& pair) { return countCell(pair.rows); }},
                      {tr("Reverse"), [](const Pair& pair) { return countCell(pair.reverseRows); }}},
                     [](const Pair& pair) { return QString("%1 %2").arg(pair.cell.truth).arg(pair.cell.predicted); });
    showPair();
}

void ClassificationAnalysis::showLabels() {
    const auto analysis = m_analysis;
    std::vector<int> labels(analysis->report.labels.size());
    std::iota(labels.begin(), labels.end(), 0);
    std::ranges::stable_sort(labels, {}, [&](int label) { return analysis->report.labels[label].f1; });
    const auto score = [analysis](double LabelReport::* member) {
        return [analysis, member](int label) { return numberCell(analysis->report.labels[label].*member); };
    };
    TableOf<int>::Columns columns{
        {tr("Label, the weakest first"),
         [analysis](int label) {
             return withBar(textCell(analysis->namesOf({label})), analysis->report.labels[label].f1);
         }},
        {tr("F1"), score(&LabelReport::f1)},
        {tr("Precision"), score(&LabelReport::precision)},
        {tr("Recall"), score(&LabelReport::recall)},
        {tr("AUC"), score(&LabelReport::auc)},
        {tr("Rows"), [analysis](int label) { return countCell(analysis->report.labels[label].support); }}};
    if (!analysis->evaluation.scores.thresholds.empty())
        columns.push_back({tr("Threshold"), [analysis](int label) {
                               return numberCell(analysis->evaluation.scores.thresholds[label], 3);
                           }});
    m_labels->setRows(labels, std::move(columns), [](int label) { return QString::number(label); });
}

void ClassificationAnalysis::showRows(TableOf<std::int64_t>& table, std::vector<std::int64_t> rows, bool withLabels) {
    const auto analysis = m_analysis;
    const auto text = [analysis](std::int64_t row) {
        const auto& example = analysis->rows->at(row);
        return textCell(example.pair ? example.text + "  |  " + *example.pair : example.text);
    };
    TableOf<std::int64_t>::Columns columns{{tr("Text"), text}};
    if (withLabels || analysis->evaluation.labels.multiLabel) {
        columns.push_back({tr("True"), [analysis](std::int64_t row) {
                               return textCell(analysis->namesOf(analysis->mistakes.verdict(row).truth));
                           }});
        columns.push_back({tr("Predicted"), [analysis](std::int64_t row) {
                               return textCell(analysis->namesOf(analysis->mistakes.verdict(row).predicted));
                           }});
    }
    columns.push_back({tr("Confidence"), [analysis](std::int64_t row) {
                           return numberCell(analysis->mistakes.verdict(row).probability, 3);
                       }});
    columns.push_back({tr("Line"), [analysis](std::int64_t row) { return countCell(analysis->rows->at(row).line); }});
    rows.resize(std::min(rows.size(), mostRowsListed));
    table.setRows(std::move(rows), std::move(columns), [](std::int64_t row) { return QString::number(row); });
}

void ClassificationAnalysis::showCell(Mistakes::Cell cell) {
    const auto truth = toQt(m_analysis->namesOf({cell.truth}));
    m_rowsTitle->setText(cell.truth == cell.predicted
                             ? tr("%1, rightly predicted").arg(truth)
                             : tr("%1, taken for %2").arg(truth, toQt(m_analysis->namesOf({cell.predicted}))));
    showRows(*m_cellRows, m_analysis->mistakes.rowsIn(cell), false);
}

void ClassificationAnalysis::showPair() {
    if (const auto pair = m_pairs->selected(); pair && m_analysis) m_matrix->pointAt(pair->cell);
}

}

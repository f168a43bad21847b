#include "ui/pages/model/analysis_tabs.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QCheckBox>
#include <QSplitter>

#include <numeric>

namespace trainyard::ui {
namespace {

constexpr std::size_t mostRowsListed = 10'000;

}

AnalysisTabs::AnalysisTabs()
    : m_matrix(new ConfusionMatrix), m_whole(new QCheckBox(tr("Whole matrix"))),
      m_pairs(new TableOf<Mistakes::Pair>("pairs", tr("Most confused pairs"))),
      m_rowsTitle(shrinkable(makeLabel({}, Tone::Heading))),
      m_cellRows(new TableOf<std::int64_t>("cellRows", tr("Rows behind the cell"))),
      m_labels(new TableOf<int>("labelScores", tr("Labels"))),
      m_mistakes(new TableOf<std::int64_t>("mistakes", tr("Mistakes"))),
      m_outputs(new WritingTable("outputs", tr("Outputs"))) {
    auto* caption = makeLabel(tr("True label down, predicted across"), Tone::Heading);
    caption->setMinimumHeight(m_whole->sizeHint().height());
    auto* pairsTitle = makeLabel(tr("Most confused pairs"), Tone::Heading);
    pairsTitle->setMinimumHeight(caption->minimumHeight());
    auto* tables = makeSplitter("pairsSplit", Qt::Vertical, stacked(rowOf({pairsTitle}), m_pairs),
                                stacked(rowOf({m_rowsTitle}), m_cellRows), 45);
    auto* confusion = makeSplitter("confusionSplit", Qt::Horizontal,
                                   stacked(rowOf({caption, m_whole}, caption), m_matrix), tables, 53);
    confusion->setContentsMargins(0, fontMetrics().height() / 2, 0, 0);
    m_pairs->followFirstRow();
    setObjectName("analysisTabs");
    setDocumentMode(true);
    addTab(confusion, tr("&Confusion"));
    addTab(m_labels, tr("&Labels"));
    addTab(m_mistakes, tr("&Mistakes"));
    addTab(m_outputs, tr("&Outputs"));
    setWrites(false);
    connect(m_whole, &QCheckBox::toggled, m_matrix, &ConfusionMatrix::setWhole);
    connect(m_matrix, &ConfusionMatrix::cellPicked, this, &AnalysisTabs::showCell);
    connect(m_pairs, &DataTable::picked, this, &AnalysisTabs::showPair);
    connect(m_pairs, &DataTable::clicked, this, &AnalysisTabs::showPair);
}

void AnalysisTabs::setWrites(bool writes) {
    const int outputs = indexOf(m_outputs);
    if (isTabVisible(outputs) == writes) return;
    const bool showsScores = currentIndex() <= outputs;
    for (int tab = 0; tab <= outputs; ++tab) setTabVisible(tab, (tab == outputs) == writes);
    if (showsScores) setCurrentIndex(writes ? outputs : 0);
}

void AnalysisTabs::showNothing(const QString& reason) {
    m_analysis.reset();
    m_matrix->present(nullptr);
    m_whole->hide();
    m_rowsTitle->setText(tr("Rows"));
    for (auto* table : std::initializer_list<DataTable*>{m_pairs, m_cellRows, m_labels, m_mistakes, m_outputs}) {
        table->setEmptyState(table == m_cellRows ? QString() : reason);
        table->setContents({});
    }
}

void AnalysisTabs::present(SharedAnalysis analysis) {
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
}

void AnalysisTabs::showPairs() {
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

void AnalysisTabs::showLabels() {
    const auto analysis = m_analysis;
    std::vector<int> labels(analysis->report.labels.size());
    std::iota(labels.begin(), labels.end(), 0);
    std::ranges::stable_sort(labels, {}, [&](int label) { return analysis->report.labels[label].f1; });
    const auto score = [analysis](double LabelReport::* member) {
        return [analysis, member](int label) { return numberCell(analysis->report.labels[label].*member); };
    };
    m_labels->setRows(
        labels,
        {{tr("Label, the weakest first"),
          [analysis](int label) {
              return withBar(textCell(analysis->namesOf({label})), analysis->report.labels[label].f1);
          }},
         {tr("F1"), score(&LabelReport::f1)},
         {tr("Precision"), score(&LabelReport::precision)},
         {tr("Recall"), score(&LabelReport::recall)},
         {tr("AUC"), score(&LabelReport::auc)},
         {tr("Rows"), [analysis](int label) { return countCell(analysis->report.labels[label].support); }}},
        [](int label) { return QString::number(label); });
}

void AnalysisTabs::showRows(TableOf<std::int64_t>& table, std::vector<std::int64_t> rows, bool withLabels) {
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
                           return numberCell(analysis->mistakes.verdict(row).confidence, 3);
                       }});
    columns.push_back({tr("Line"), [analysis](std::int64_t row) { return countCell(analysis->rows->at(row).line); }});
    rows.resize(std::min(rows.size(), mostRowsListed));
    table.setRows(std::move(rows), std::move(columns), [](std::int64_t row) { return QString::number(row); });
}

void AnalysisTabs::showCell(Mistakes::Cell cell) {
    const auto truth = toQt(m_analysis->namesOf({cell.truth}));
    m_rowsTitle->setText(cell.truth == cell.predicted
                             ? tr("%1, rightly predicted").arg(truth)
                             : tr("%1, taken for %2").arg(truth, toQt(m_analysis->namesOf({cell.predicted}))));
    showRows(*m_cellRows, m_analysis->mistakes.rowsIn(cell), false);
}

void AnalysisTabs::showPair() {
    if (const auto pair = m_pairs->selected(); pair && m_analysis) m_matrix->pointAt(pair->cell);
}

}

#include "ui/pages/model/model_page.h"

#include "core/data/dataset.h"
#include "core/predict/held_out.h"
#include "core/predict/prediction_files.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/model/analysis_tabs.h"
#include "ui/pages/model/try_panel.h"
#include "ui/services/dialogs.h"
#include "ui/services/exporter.h"
#include "ui/services/notifier.h"
#include "ui/services/workspace_watcher.h"

#include <QComboBox>
#include <QSlider>
#include <QToolButton>

#include <format>

namespace trainyard::ui {
namespace {

namespace fs = std::filesystem;

constexpr double notches = 100;
constexpr qsizetype mostComparableModels = 30;

QStringList figuresOf(const Results& metrics, const Strings& names) {
    QStringList figures;
    for (const auto& name : names) figures << toQt(name) + ' ' + numberCell(valueOf(metrics, name)).text;
    return figures;
}

}

struct ModelPage::Loaded {
    std::shared_ptr<Predictor> predictor;
    std::string runTitle;
    std::vector<Split> splits;
    Checkpoints siblings;
};

ModelPage::ModelPage(const Services& services)
    : m_services(services), m_title(shrinkable(makeLabel({}, Tone::PageTitle))),
      m_name(shrinkable(makeLabel({}, Tone::Muted))), m_rows(new QComboBox), m_figures(shrinkable(makeLabel())),
      m_sliderTitle(makeLabel()), m_slider(new QSlider(Qt::Horizontal)), m_sliderValue(makeLabel()),
      m_predict(makeAction(
          this, {"predictFile", tr("Predict a File…"), tr("Answer every row of a file, and write the result as CSV")},
          [this] { predictFile(); })),
      m_export(makeAction(
          this,
          {"exportModel", tr("Export…"),
           tr("Write a whole model, with any adapter merged in and the threshold set here"), Qt::CTRL | Qt::Key_E},
          [this] { m_services.exporter.exportModel(this, fs::path(m_predictor->folder()), overrides()); })),
      m_tabs(new AnalysisTabs), m_try(new TryPanel) {
    m_name->setObjectName("loadedCheckpoint");
    m_figures->setObjectName("figures");
    for (auto* label : {m_name, m_figures}) label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_rows->setObjectName("scoredRows");
    m_rows->setAccessibleName(tr("Rows to score"));
    m_rows->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_slider->setObjectName("threshold");
    m_slider->setRange(0, static_cast<int>(notches) - 1);
    m_slider->setFixedWidth(fontMetrics().height() * 9);
    m_sliderTitle->setBuddy(m_slider);
    m_tabs->addTab(m_try, tr("&Try It"));
    setFocusProxy(m_tabs);
    connect(m_tabs, &QTabWidget::currentChanged, this, [this] {
        if (m_tabs->currentWidget() == m_try) m_try->setFocus();
    });

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(rowOf({m_title, m_name, buttonFor(m_predict), buttonFor(m_export)}, m_name));
    layout->addLayout(rowOf({m_rows, m_figures, m_sliderTitle, m_slider, m_sliderValue}, m_figures));
    layout->addWidget(m_tabs, 1);

    connect(m_rows, &QComboBox::activated, this, &ModelPage::chooseRows);
    connect(m_slider, &QSlider::valueChanged, this, &ModelPage::moveThreshold);
    connect(&m_background, &Background::progressed, this,
            [this](const Progress& progress) { m_figures->setText(toQt(progress)); });
    connect(&m_background, &Background::failed, this, [this](const Problem& problem) {
        m_tabs->showNothing(m_predictor ? tr("These rows could not be scored.") : tr("The model could not be loaded."));
        showFigures();
        emit m_services.notifier.failed(problem);
    });
    unload(tr("No model is loaded. Load a checkpoint on the Run page, or inspect a run under Runs."));
}

void ModelPage::unload(const QString& reason) {
    m_background.cancel();
    m_rescoring.cancel();
    m_predictor.reset();
    m_analysis.reset();
    m_threshold.reset();
    m_writingFigures.clear();
    m_title->setText(tr("Model"));
    m_name->clear();
    m_rows->clear();
    m_tabs->showNothing(reason);
    m_try->setModels({}, {});
    showFigures();
}

void ModelPage::load(const fs::path& source, const fs::path& data) {
    unload(tr("Loading…"));
    m_background.run(
        [source](const Watcher& watcher) {
            Loaded loaded{std::make_shared<Predictor>(source, Strings(), watcher)};
            const auto& folder = loaded.predictor->folder();
            if (const auto run = runOf(folder)) loaded.runTitle = summarizeRun(*run).title();
            loaded.splits = splitsOf(folder);
            loaded.siblings = listCheckpoints(folder.parent_path());
            return loaded;
        },
        [this, data](const Loaded& loaded) { take(loaded, data); });
}

void ModelPage::take(const Loaded& loaded, const fs::path& data) {
    m_predictor = loaded.predictor;
    const auto& folder = m_predictor->folder();
    const auto& labels = m_predictor->labels();
    m_tabs->setWrites(m_predictor->writes());
    m_title->setText(toQt(loaded.runTitle.empty() ? folder.filename().string() : loaded.runTitle) + ' ');
    m_name->setText(loaded.runTitle.empty() ? shownPath(folder.parent_path()) : toQt(folder.filename()));
    m_name->setToolTip(plainToolTip(toQt(folder)));
    if (labels.multiLabel || labels.names.size() == 2) m_threshold = m_predictor->threshold();
    const QSignalBlocker blocker(m_slider);
    m_slider->setValue(qRound(m_threshold.value_or(0) * notches));

    QList<TryPanel::Choice> others;
    for (const auto& each : loaded.siblings)
        if (each.folder != folder) others.append({toQt(each.name), each.folder});
    if (const auto listing = m_services.workspace.listing())
        for (const auto& run : listing->runs)
            if (run.best && run.best->folder.parent_path() != folder.parent_path() &&
                others.size() < mostComparableModels)
                others.append({tr("The best of %1").arg(toQt(run.title())), run.best->folder});
    m_try->setModels({toQt(folder.filename()), folder}, others);
    m_try->setThreshold(m_threshold);

    if (!data.empty()) m_rows->addItem(toQt(data.filename()), toQt(data));
    for (const auto split : loaded.splits)
        m_rows->addItem(split == Split::Test ? tr("Test rows") : tr("Validation rows"), static_cast<int>(split));
    if (m_rows->count() == 0) m_rows->addItem(tr("No rows"));
    m_rows->addItem(tr("A labelled file…"));
    score();
}

void ModelPage::chooseRows() {
    if (m_rows->currentIndex() == m_rows->count() - 1) {
        const auto file = askForData(this, tr("Evaluate on a Labelled File"));
        if (!file.empty()) m_rows->insertItem(0, toQt(file.filename()), toQt(file));
        m_rows->setCurrentIndex(0);
    }
    score();
}

// Gives `work` the model and the rows in the background, and `done` its result.
template <typename Work, typename Done>
void ModelPage::withChosenRows(const Work& work, const Done& done) {
    m_background.run(
        [predictor = m_predictor, choice = m_rows->currentData(), work](const Watcher& watcher) {
            Strings warnings;
            watcher.report({"Reading the data"});
            const auto rows = std::make_shared<const Examples>(
                choice.typeId() == QMetaType::Int ? heldOutRows(predictor->folder(), static_cast<Split>(choice.toInt()))
                                                  : predictor->readAnswered(toPath(choice.toString()), warnings));
            return std::pair(work(*predictor, rows, watcher), warnings);
        },
        [this, done](const auto& answer) {
            done(answer.first);
            for (const auto& warning : answer.second) emit m_services.notifier.warned(toQt(warning));
        });
}

void ModelPage::score() {
    m_background.cancel();
    m_rescoring.cancel();
    m_analysis.reset();
    m_writingFigures.clear();
    const bool chosen = m_rows->currentData().isValid();
    m_tabs->showNothing(chosen ? tr("Scoring…")
                               : tr("Choose a labelled file above, to see where this model goes wrong."));
    showFigures();
    if (!chosen) return;
    if (!m_predictor->writes()) {
        withChosenRows(
            [](Predictor& predictor, const auto& rows, const Watcher& watcher) {
                return std::make_shared<const Analysis>(rows, predictor.evaluate(*rows, watcher));
            },
            [this](const SharedAnalysis& analysis) { analyse(analysis); });
        return;
    }
    withChosenRows([](Predictor& predictor, const auto& rows,
                      const Watcher& watcher) { return predictor.evaluateWriting(*rows, watcher); },
                   [this](const WritingReport& report) {
                       m_tabs->present(report.writings);
                       m_writingFigures = figuresOf(report.metrics, {"bleu", "rougeL", "exact_match", "perplexity"});
                       m_writingFigures.prepend(tr("%L1 sources").arg(report.writings.size()));
                       showFigures();
                   });
}

// Shows it, and then again at the slider's threshold if that has moved on meanwhile.
void ModelPage::analyse(SharedAnalysis analysis) {
    m_analysis = std::move(analysis);
    m_tabs->present(m_analysis);
    showFigures();
    rescore();
}

void ModelPage::rescore() {
    if (!m_analysis || !m_threshold || m_threshold == m_analysis->evaluation.threshold || m_rescoring.busy()) return;
    m_rescoring.run([analysis = m_analysis, threshold = *m_threshold](
                        const Watcher&) { return std::make_shared<const Analysis>(analysis->at(threshold)); },
                    [this](const SharedAnalysis& analysis) { analyse(analysis); });
}

void ModelPage::moveThreshold() {
    if (m_threshold) m_threshold = m_slider->value() / notches;
    m_try->setThreshold(m_threshold);
    showFigures();
    rescore();
}

void ModelPage::showFigures() {
    for (auto* action : {m_predict, m_export}) action->setEnabled(m_predictor != nullptr);
    m_rows->setVisible(m_predictor != nullptr);
    for (auto* widget : std::initializer_list<QWidget*>{m_sliderTitle, m_slider, m_sliderValue})
        widget->setVisible(m_predictor && !m_predictor->writes());
    const double position = m_threshold.value_or(m_slider->value() / notches);
    m_sliderTitle->setText(m_threshold ? tr("Threshold") : tr("Least confidence"));
    m_slider->setToolTip(
        m_threshold ? tr("A label counts when its probability is above this")
                    : tr("See how many rows are answered, and how well, if less sure answers are left to a person"));
    m_sliderValue->setText(numberCell(position, 2).text);
    auto facts = m_writingFigures;
    if (m_analysis) facts << tr("%L1 rows").arg(m_analysis->rows->size());
    if (m_analysis && !m_threshold && position > 0) {
        const auto [answered, right] = m_analysis->mistakes.coverageAt(position);
        facts << tr("%L1% answered")
                     .arg(100.0 * static_cast<double>(answered) / static_cast<double>(m_analysis->rows->size()), 0, 'f',
                          1)
              << tr("accuracy of those %1")
                     .arg(numberCell(static_cast<double>(right) / static_cast<double>(answered)).text);
    } else if (m_analysis) {
        const auto names = m_analysis->evaluation.labels.multiLabel
                               ? Strings{"f1_macro", "f1_micro", "precision_micro", "recall_micro"}
                               : Strings{"accuracy", "f1_macro", "loss"};
        facts << figuresOf(m_analysis->report.metrics, names);
    }
    m_figures->setText(dotted(facts));
}

Strings ModelPage::overrides() const {
    return m_threshold ? Strings{std::format("metrics.threshold={}", *m_threshold)} : Strings();
}

void ModelPage::predictFile() {
    const auto folder = m_predictor->folder();
    const auto data = askForData(this, tr("Choose the Texts"));
    if (data.empty()) return;
    const auto output = m_services.exporter.askWhereToWrite(
        this, tr("Write the Predictions"), data.stem().string() + "-predictions.csv",
        {tr("CSV (*.csv)"), tr("TSV (*.tsv)"), tr("JSON Lines (*.jsonl)")});
    if (output.empty()) return;
    m_services.exporter.write(output, [&] {
        return [folder, data, output, assignments = overrides()](const Watcher& watcher) {
            checkKeepsData(data, output);
            Predictor predictor(folder, assignments, watcher);
            Strings warnings;
            const auto rows = loadTexts(data, predictor.dataSettings(), warnings);
            writePredictions(output, rows, predictor.predict(rows, watcher), predictor.labels());
            return warnings;
        };
    });
}

}

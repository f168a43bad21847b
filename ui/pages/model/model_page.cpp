#include "ui/pages/model/model_page.h"

#include "core/curation/audit.h"
#include "core/predict/held_out.h"
#include "core/predict/loaded_model.h"
#include "core/store/workspace.h"
#include "ui/common/path_question.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/model/predict_dialog.h"
#include "ui/pages/model/serve_panel.h"
#include "ui/pages/model/try_panel.h"
#include "ui/services/dialogs.h"
#include "ui/services/exporter.h"
#include "ui/services/freed_in_background.h"
#include "ui/services/import_dialog.h"
#include "ui/services/notifier.h"
#include "ui/services/workspace_watcher.h"
#include "ui/tasks/registry.h"

#include <QComboBox>
#include <QStackedWidget>
#include <QTabBar>
#include <QTabWidget>
#include <QToolButton>

#include <format>

namespace trainyard::ui {
namespace {

namespace fs = std::filesystem;

constexpr qsizetype mostComparableModels = 30;

}

struct ModelPage::Loaded {
    std::shared_ptr<LoadedModel> model;
    std::string runTitle;
    std::string runId;
    std::vector<Split> splits;
    Checkpoints siblings;
    fs::path run;
    bool isCrossValidated = false;
};

ModelPage::ModelPage(const Services& services)
    : m_services(services), m_title(shrinkable(makeLabel({}, Tone::PageTitle))),
      m_name(shrinkable(makeLabel({}, Tone::Muted))), m_rows(new QComboBox), m_figures(shrinkable(makeLabel())),
      m_figuresRow(rowOf({m_rows, m_figures}, m_figures)),
      m_predict(makeAction(this,
                           {"predictFile", tr("Predict a File…"),
                            tr("Answer every row of a file, and save the answers beside its columns")},
                           [this] { predictFile(); })),
      m_export(
          makeAction(this,
                     {"exportModel", tr("Export…"),
                      tr("Write the model for transformers, ONNX Runtime or llama.cpp, with the threshold set here"),
                      Qt::CTRL | Qt::Key_E},
                     [this] {
                         m_services.exporter.exportModel(this, fs::path(m_model->folder()),
                                                         {overrides(), m_analysis->leastConfidence()});
                     })),
      m_serve(makeAction(this, {"serveModel", tr("Serve"), tr("Let other programs use this model over HTTP")},
                         [this] { refreshHeader(); })),
      m_server(new ServePanel([this] {
          return m_model ? ServePanel::Model{m_model->folder(), overrides(), m_analysis->leastConfidence()}
                         : ServePanel::Model();
      })),
      m_tabs(new QTabWidget), m_tryPages(new QStackedWidget), m_try(new TryPanel),
      m_latest(makeAction(this, {"latestModel", tr("Load the Latest Run's Model")}, [this] { loadLatest(); })),
      m_latestButton(buttonFor(m_latest)), m_offerButton(buttonFor(m_latest)),
      m_offerText(wrapping(makeLabel({}, Tone::Muted))), m_offer(makeOffer()) {
    m_serve->setCheckable(true);
    m_name->setObjectName("loadedCheckpoint");
    m_figures->setObjectName("figures");
    for (auto* label : {m_name, m_figures}) label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_rows->setObjectName("scoredRows");
    m_rows->setAccessibleName(tr("Rows to score"));
    m_rows->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_tabs->setObjectName("analysisTabs");
    m_tabs->setDocumentMode(true);
    m_review = buttonFor(makeAction(this,
                                    {"reviewMistakes", tr("Review Labels"),
                                     tr("A confident mistake is often a wrong label. Find those in all of the training "
                                        "file, and put them right")},
                                    [this] { emit reviewWanted(m_run); }));
    m_tabs->setCornerWidget(m_review);
    m_tabs->tabBar()->setMinimumHeight(m_review->sizeHint().height());
    m_tryPages->addWidget(m_try);
    m_tabs->addTab(m_tryPages, tr("&Try It"));
    connect(m_tabs, &QTabWidget::currentChanged, this, [this] {
        if (isTrying())
            m_tryPages->currentWidget()->setFocus();
        else if (m_scoringWaits)
            score();
    });

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(rowOf(
        {m_title, m_name, m_latestButton, buttonFor(m_predict), buttonFor(m_serve), buttonFor(m_export)}, m_name));
    layout->addWidget(m_server);
    layout->addLayout(m_figuresRow);
    layout->addWidget(m_tabs, 1);
    layout->addWidget(m_offer, 1);

    connect(&m_services.workspace, &WorkspaceWatcher::changed, this, &ModelPage::offerLatest);
    connect(m_server, &ServePanel::servingChanged, this, &ModelPage::refreshHeader);
    connect(m_rows, &QComboBox::activated, this, &ModelPage::chooseRows);
    connect(&m_background, &Background::progressed, this,
            [this](const Progress& progress) { m_figures->setText(toQt(progress)); });
    connect(&m_background, &Background::failed, this, [this](const Problem& problem) {
        m_analysis->showNothing(tr("These rows could not be scored."));
        if (!m_model) showOffer(true);
        refreshHeader();
        if (!askHowToScore(problem)) emit m_services.notifier.failed(problem);
    });
    useView(viewOfTask("auto"));
    unload({});
    showOffer(true);
}

void ModelPage::unload(const QString& reason) {
    m_background.cancel();
    m_model.reset();
    m_report.reset();
    m_readings.clear();
    m_scoringWaits = false;
    m_title->setText(tr("Model"));
    m_name->clear();
    m_rows->clear();
    m_analysis->showNothing(reason);
    m_try->setModels({}, {});
    if (m_tryView) m_tryView->setModel(nullptr);
    refreshHeader();
}

void ModelPage::load(const fs::path& source, const fs::path& data, const fs::path& run) {
    unload(tr("Loading…"));
    showOffer(false);
    m_background.run(
        [source, run](const Watcher& watcher) {
            Loaded loaded{std::make_shared<LoadedModel>(source, Strings(), watcher)};
            if (!run.empty()) loaded.model->setRun(run);
            const auto& folder = loaded.model->folder();
            if (const auto owner = runOf(*loaded.model)) {
                const auto summary = summarizeRun(*owner);
                loaded.runTitle = summary.title();
                loaded.runId = summary.info.id;
                if (!summary.coordinates()) loaded.run = *owner;
            }
            loaded.splits = splitsOf(*loaded.model);
            loaded.isCrossValidated = fs::exists(folder / outOfFoldFile);
            loaded.siblings = listCheckpoints(folder.parent_path());
            return loaded;
        },
        [this, data](const Loaded& loaded) { useModel(loaded, data); });
}

void ModelPage::useModel(const Loaded& loaded, const fs::path& data) {
    m_model = freedInBackground(loaded.model);
    m_runId = loaded.runId;
    m_run = loaded.run;
    const auto& folder = m_model->folder();
    useView(viewOfTask(m_model->task()));
    m_analysis->setModel(*m_model);
    m_title->setText(toQt(loaded.runTitle.empty() ? folder.filename().string() : loaded.runTitle) + ' ');
    m_name->setText(loaded.runTitle.empty() ? shownPath(folder.parent_path()) : toQt(folder.filename()));
    m_name->setToolTip(plainToolTip(toQt(folder)));

    useTryView(viewOfTask(m_model->task()));
    m_tryView ? m_tryView->setModel(m_model.get()) : offerOtherModels(loaded.siblings);
    if (m_tryView) m_tabs->setCurrentIndex(data.empty() ? m_tabs->indexOf(m_tryPages) : 0);
    if (m_tryView && isTrying() && isVisible()) m_tryView->setFocus();

    if (!data.empty()) m_rows->addItem(toQt(data.filename()), toQt(data));
    const auto validation = loaded.isCrossValidated ? tr("Cross-validated rows") : tr("Validation rows");
    for (const auto split : loaded.splits)
        m_rows->addItem(split == Split::Test ? tr("Test rows") : validation, static_cast<int>(split));
    if (m_rows->count() == 0) m_rows->addItem(tr("No rows"));
    m_rows->addItem(tr("A labelled file…"));
    score();
}

void ModelPage::useTryView(const TaskView& view) {
    const auto [entry, isNew] = m_tryViews.try_emplace(&view);
    if (isNew) entry->second = view.makeTryView();
    m_tryView = entry->second;
    if (isNew && m_tryView) m_tryPages->addWidget(m_tryView);
    m_tryPages->setCurrentWidget(m_tryView ? static_cast<QWidget*>(m_tryView) : m_try);
    m_tabs->setTabText(m_tabs->indexOf(m_tryPages), m_tryView ? m_tryView->title() : tr("&Try It"));
}

bool ModelPage::isTrying() const { return m_tabs->currentWidget() == m_tryPages; }

void ModelPage::examine(const QString& text) {
    if (!m_tryView || !m_report) return;
    m_tryView->examine(text, *m_report);
    m_tabs->setCurrentWidget(m_tryPages);
}

void ModelPage::offerOtherModels(const Checkpoints& siblings) {
    const auto& folder = m_model->folder();
    QList<TryPanel::Choice> others;
    for (const auto& each : siblings)
        if (each.folder != folder) others.append({toQt(each.name), each.folder});
    if (const auto listing = m_services.workspace.listing())
        for (const auto& run : listing->runs)
            if (run.best && run.best->folder.parent_path() != folder.parent_path() &&
                others.size() < mostComparableModels)
                others.append({tr("The best of %1").arg(toQt(run.title())), run.best->folder});
    m_try->setModels({toQt(folder.filename()), folder}, others);
    m_try->setThreshold(m_analysis->threshold());
}

// Puts the view's tabs before Try It, in place of those of another task.
void ModelPage::useView(const TaskView& view) {
    auto*& analysis = m_analyses[&view];
    if (!analysis) {
        analysis = view.makeAnalysisView();
        analysis->setParent(this);
        if (auto* controls = analysis->controls()) m_figuresRow->addWidget(controls);
        connect(analysis, &AnalysisView::figuresChanged, this, &ModelPage::refreshHeader);
        connect(analysis, &AnalysisView::examinationWanted, this, &ModelPage::examine);
        connect(analysis, &AnalysisView::thresholdChanged, this, [this] {
            m_try->setThreshold(m_analysis->threshold());
            m_server->refresh();
        });
    }
    if (analysis == m_analysis) return;
    if (m_analysis && m_analysis->controls()) m_analysis->controls()->hide();
    const bool wasTrying = m_analysis && !m_tryView && isTrying();
    m_analysis = analysis;
    const auto tabs = analysis->tabs();
    for (int i = 0; i < tabs.size(); ++i) m_tabs->insertTab(i, tabs[i].page, tabs[i].title);
    if (!wasTrying) m_tabs->setCurrentIndex(0);
    while (m_tabs->count() > tabs.size() + 1) m_tabs->removeTab(static_cast<int>(tabs.size()));
}

void ModelPage::chooseRows() {
    if (m_rows->currentIndex() == m_rows->count() - 1) {
        const auto file = askForData(this, tr("Evaluate on a Labelled File"));
        if (!file.empty()) m_rows->insertItem(0, toQt(file.filename()), toQt(file));
        m_rows->setCurrentIndex(0);
    }
    m_scoringWaits = false;
    if (m_tryView) m_tabs->setCurrentIndex(0);
    score();
}

void ModelPage::score() {
    m_background.cancel();
    m_report.reset();
    const auto choice = m_rows->currentData();
    m_analysis->showNothing(choice.isValid() ? tr("Scoring…")
                                             : tr("Choose a labelled file above, to see where this model goes wrong."));
    m_scoringWaits = choice.isValid() && m_tryView && isTrying();
    refreshHeader();
    if (!choice.isValid() || m_scoringWaits) return;
    m_background.run(
        [model = m_model, choice, reading = m_readings.value(choice.toString(), std::nullopt)](const Watcher& watcher) {
            watcher.report({"Reading the data"});
            auto warnings = warningsOnCorpus(*model);
            if (choice.typeId() == QMetaType::Int)
                return std::pair(evaluateHeldOut(*model, static_cast<Split>(choice.toInt()), watcher), warnings);
            auto rows = std::make_shared<const Examples>(model->predictor().readAnswered(
                toPath(choice.toString()), reading.value_or(model->dataSettings()), warnings));
            return std::pair(model->evaluate(std::move(rows), watcher), warnings);
        },
        [this](const auto& answer) {
            m_report = answer.first;
            m_analysis->present(m_report);
            refreshHeader();
            for (const auto& warning : answer.second) emit m_services.notifier.warned(toQt(warning));
        });
}

// This page has no field that such a message could lead to.
bool ModelPage::askHowToScore(const Problem& problem) {
    const auto choice = m_rows->currentData();
    if (!m_model || choice.typeId() != QMetaType::QString || !isReadingKey(problem.key) || !isVisible()) return false;
    const auto model = m_model;
    const auto imported = askHowToRead(this, requestFor(toPath(choice.toString()), FileUse::Evaluate));
    if (!imported || model != m_model) return false;
    m_readings[choice.toString()] = imported->settings;
    score();
    return true;
}

FileRequest ModelPage::requestFor(const fs::path& file, FileUse use) const {
    FileRequest request{.file = file, .use = use, .settings = m_model->settings()};
    if (m_model->task() != "entities") request.settings.data.labelNames = {.names = m_model->labels().names};
    return request;
}

void ModelPage::refreshHeader() {
    offerLatest();
    for (auto* action : {m_predict, m_export}) action->setEnabled(m_model != nullptr);
    // The panel cannot be put away while it has the only button that stops the server.
    m_serve->setEnabled(m_model && !isServing());
    m_server->setVisible(isServing() || (m_model && m_serve->isChecked()));
    m_server->refresh();
    m_rows->setVisible(m_model != nullptr);
    m_review->setVisible(m_model && !m_run.empty() && canAudit(m_model->task()));
    if (auto* controls = m_analysis->controls()) controls->setVisible(m_model != nullptr);
    m_figures->setText(m_scoringWaits ? tr("Open %1 to score them.").arg(m_tabs->tabText(0).remove('&'))
                                      : dotted(m_analysis->figures()));
}

bool ModelPage::isServing() const { return m_server->isServing(); }

Strings ModelPage::overrides() const {
    const auto threshold = m_analysis->threshold();
    return threshold ? Strings{std::format("metrics.threshold={}", *threshold)} : Strings();
}

void ModelPage::predictFile() {
    const auto file = askForData(this, tr("Choose the Texts"));
    if (file.empty() || !m_model) return;
    const auto least = m_analysis->leastConfidence();
    PredictDialog::Request request{.data = requestFor(file, FileUse::Predict),
                                   .model = m_model->folder(),
                                   .assignments = overrides(),
                                   .leastConfidence = least ? least : m_model->leastConfidence()};
    (new PredictDialog(this, m_services.exporter, m_services.notifier, std::move(request)))->show();
}

// A run that is going on would delete the checkpoint once it had a better one.
const RunSummary* ModelPage::latestRun() const {
    const auto& listing = m_services.workspace.listing();
    if (!listing) return nullptr;
    const auto hasModel = [](const RunSummary& run) {
        return run.best ? run.info.status != RunStatus::Running : run.info.status == RunStatus::Finished;
    };
    const auto found = std::ranges::find_if(listing->runs, hasModel);
    return found == listing->runs.end() ? nullptr : &*found;
}

void ModelPage::loadLatest() {
    if (const auto* run = latestRun()) load(run->folder, {}, run->folder);
    m_tabs->setFocus();
}

void ModelPage::offerLatest() {
    const auto* run = latestRun();
    const auto title = run ? toQt(run->title()) : QString();
    m_latest->setToolTip(plainToolTip(tr("Load the model of %1").arg(title)));
    m_latest->setEnabled(run != nullptr);
    m_latestButton->setVisible(m_model && run && run->info.id != m_runId);
    m_offerButton->setVisible(run != nullptr);
    m_offerText->setText(run ? tr("No model is loaded. The latest run is %1.").arg(title)
                             : tr("No model is loaded. Once a run has finished, its model is offered here."));
}

void ModelPage::showOffer(bool shown) {
    m_offer->setVisible(shown);
    m_tabs->setVisible(!shown);
    setFocusProxy(shown ? static_cast<QWidget*>(m_offerButton) : m_tabs);
}

QWidget* ModelPage::makeOffer() {
    auto* open = makeAction(
        this, {"openModel", tr("Open a Model…"), tr("Load a checkpoint or a model from its folder")}, [this] {
            const auto folder = askForFolder(this, tr("Open a Model"));
            if (!folder.empty()) load(folder, {}, {});
        });
    m_offerText->setObjectName("modelOffer");
    m_offerText->setAlignment(Qt::AlignCenter);
    m_latestButton->setObjectName("newerModelButton");
    auto* buttons = rowOf({m_offerButton, buttonFor(open)});
    buttons->insertStretch(0, 1);
    auto* offer = new QWidget;
    auto* layout = new QVBoxLayout(offer);
    layout->addStretch();
    layout->addWidget(m_offerText);
    layout->addLayout(buttons);
    layout->addStretch();
    return offer;
}

void ModelPage::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    m_services.workspace.setWatched(true);
}

void ModelPage::hideEvent(QHideEvent* event) {
    QWidget::hideEvent(event);
    m_services.workspace.setWatched(false);
}

}

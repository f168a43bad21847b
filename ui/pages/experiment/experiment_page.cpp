#include "ui/pages/experiment/experiment_page.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/config/config_editor.h"
#include "ui/pages/experiment/federation_actions.h"
#include "ui/pages/experiment/model_picker.h"
#include "ui/pages/experiment/preview_pane.h"
#include "ui/pages/experiment/sweep_dialog.h"
#include "ui/pages/shared/cross_validation_dialog.h"
#include "ui/services/navigator.h"
#include "ui/services/notifier.h"
#include "ui/services/train_controller.h"
#include "ui/services/workspace_editor.h"
#include "ui/services/workspace_watcher.h"
#include "ui/tasks/registry.h"

#include <QSplitter>
#include <QToolButton>

namespace trainyard::ui {

ExperimentPage::ExperimentPage(const Services& services)
    : m_services(services), m_saver(*this, m_document), m_title(shrinkable(makeLabel({}, Tone::PageTitle))),
      m_place(shrinkable(makeLabel({}, Tone::Muted))), m_editor(new ConfigEditor(m_document)) {
    makeActions();
    auto* duplicates = makeAction(
        this, {"showDuplicates", tr("Show on the Data Page"), tr("List them all, to drop them in one action")},
        [this] { emit m_services.navigator.duplicatesWanted(); });
    m_preview = new PreviewPane(m_import, duplicates);
    m_place->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_federation = new FederationActions(
        *this, {services.workspace, services.editor, services.navigator, services.notifier}, m_document, *m_editor);
    auto* train = buttonFor(m_train);
    auto bold = train->font();
    bold.setBold(true);
    train->setFont(bold);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(
        rowOf({m_title, m_place, buttonFor(m_crossValidate), buttonFor(m_sweep), buttonFor(m_queue), train}, m_place));
    layout->addWidget(makeSplitter("experimentSplit", Qt::Horizontal, m_editor, m_preview, 32), 1);

    setFocusProxy(m_editor);
    m_editor->form().setPicker("model.base", [this] { return pickBaseModel(); });
    connectPreview();
    connect(&m_saver, &ConfigSaver::failed, &services.notifier, &Notifier::failed);
    connect(&m_document, &ConfigDocument::changed, this, &ExperimentPage::updatePreview);
    connect(&m_document, &ConfigDocument::changed, this, [this] {
        if (!m_document.problem()) emit configChanged(m_document.config());
    });
    connect(&m_document, &ConfigDocument::opened, m_preview, &PreviewPane::clear);
    connect(&m_document, &ConfigDocument::saved, this, &ExperimentPage::refresh);
    connect(&services.trainer, &TrainController::changed, this, [this] {
        if (!m_services.trainer.running()) m_textInTraining.reset();
        updatePreview();
    });
    connect(&services.trainer, &TrainController::began, this, [this] {
        if (const auto text = std::exchange(m_textInTraining, std::nullopt); text && !m_document.source().ownsFile)
            m_document.markSaved(*text);
    });
}

void ExperimentPage::connectPreview() {
    auto& form = m_editor->form();
    connect(m_preview, &PreviewPane::columnsFound, &form, &ConfigForm::offerColumns);
    connect(m_preview, &PreviewPane::metricsFound, &form, &ConfigForm::offerMetrics);
    connect(m_preview, &PreviewPane::taskFound, this, [this, &form](const std::string& task) {
        form.setFoundTask(task, viewOfTask(task.empty() ? m_document.config().task : task).commonSettings());
    });
    connect(m_preview, &PreviewPane::choicesFound, &form, &ConfigForm::showChoices);
    connect(m_preview, &PreviewPane::baseModelWanted, this, [this](const std::string& name) {
        if (const auto problem = m_document.setField(fieldFor("model.base"), name))
            emit m_services.notifier.failed(*problem);
    });
    connect(m_preview, &PreviewPane::failed, &form, &ConfigForm::showProblem);
    connect(m_preview, &PreviewPane::fieldWanted, this, &ExperimentPage::showField);
}

std::optional<QString> ExperimentPage::pickBaseModel() {
    if (!m_picker) m_picker = new ModelPicker(this);
    const auto config = m_editor->form().withFoundTask();
    const auto name = m_picker->pick({.config = config,
                                      .current = m_preview->base().empty() ? config.model.base : m_preview->base(),
                                      .decoders = config.tunesDecoder(),
                                      .mayTime = !m_services.trainer.running()});
    return name ? std::optional(toQt(*name)) : std::nullopt;
}

void ExperimentPage::makeActions() {
    m_import = makeAction(this,
                          {"importFile", tr("Format and Co&lumns…"),
                           tr("See how the training file is read, and choose its encoding, sheet and columns")},
                          [this] {
                              if (m_editor->commit()) emit m_services.navigator.importWanted();
                          });
    m_save = makeAction(this, {"save", tr("&Save Configuration"), {}, QKeySequence::Save}, [this] { save(false); });
    m_saveAs = makeAction(this, {"saveAs", tr("Save Configuration &As…"), {}, Qt::CTRL | Qt::SHIFT | Qt::Key_S},
                          [this] { save(true); });
    m_undo = makeAction(this, {"undo", tr("&Undo"), {}, QKeySequence::Undo}, [this] { m_document.undo(); });
    m_redo = makeAction(this, {"redo", tr("&Redo")}, [this] { m_document.redo(); });
    m_redo->setShortcuts(QKeySequence::Redo);
    m_train = makeAction(
        this, {"train", tr("&Train"), tr("Start a new run with these settings"), Qt::CTRL | Qt::Key_Return, "play"},
        [this] { train(); });
    m_queue = makeAction(this,
                         {"addToQueue", tr("Add to &Queue"), tr("Train this after whatever is training or waiting"),
                          Qt::CTRL | Qt::SHIFT | Qt::Key_Return},
                         [this] { queue(); });
    m_sweep = makeAction(
        this,
        {"sweep", tr("S&weep…"), tr("Try several values of any settings, and rank the runs"), Qt::CTRL | Qt::Key_G},
        [this] { sweep(); });
    m_crossValidate = makeAction(this,
                                 {"crossValidate", tr("&Cross-Validate…"),
                                  tr("Train on each of several splits, for the score's mean and spread")},
                                 [this] { crossValidate(); });
}

QList<QAction*> ExperimentPage::federationActions() const { return m_federation->all(); }

void ExperimentPage::showField(const std::string& key) {
    // The form is closed while the text is not valid, and the text then shows its own fault.
    if (m_document.problem())
        m_editor->commit();
    else
        m_editor->form().showField(key);
}

void ExperimentPage::refresh() {
    const auto& source = m_document.source();
    const auto name = toQt(m_document.config().runName());
    m_title->setText((source.ownsFile || !m_document.config().data.train.empty() ? name : tr("Setup")) + ' ');
    m_place->setText(dotted({source.ownsFile ? toQt(source.file.filename()) : tr("not saved as a file"),
                             tr("runs go to %1").arg(shownPath(m_services.workspace.folder()))}));
    for (auto* action : {m_save, m_saveAs}) action->setEnabled(isVisible());
    const auto& config = m_document.config();
    for (auto* action : {m_queue, m_sweep, m_crossValidate})
        action->setEnabled(isVisible() && !config.federation.enabled);
    m_import->setEnabled(!config.data.train.empty() && !m_document.problem());
    m_train->setText(config.coordinates()        ? tr("Hos&t")
                     : config.federation.enabled ? tr("Join and &Train")
                                                 : tr("&Train"));
    m_train->setEnabled(isVisible() && !m_services.trainer.running());
    m_undo->setEnabled(isVisible() && m_document.canUndo());
    m_redo->setEnabled(isVisible() && m_document.canRedo());
}

void ExperimentPage::updatePreview() {
    refresh();
    if (!m_document.problem()) m_preview->preview(m_document.config(), m_services.trainer.running());
}

bool ExperimentPage::leave(const std::function<void()>& retry) {
    m_editor->commit();
    return m_saver.leave(retry);
}

void ExperimentPage::save(bool underNewName) {
    if (m_editor->commit() || m_document.problem()) m_saver.save(underNewName);  // half-written YAML may be saved
}

void ExperimentPage::train() {
    if (!m_editor->commit()) return;
    m_services.trainer.train({.config = m_document.config(), .parent = m_services.workspace.folder()});
    m_textInTraining = m_document.source().text;
}

void ExperimentPage::queue() {
    if (!m_editor->commit()) return;
    m_services.editor.changeQueue([config = m_document.config()](RunQueue& queue) { queue.add(config); }, true);
    emit m_services.navigator.queueWanted();
}

void ExperimentPage::sweep() {
    if (!m_editor->commit()) return;
    SweepDialog dialog(this, m_document.config(), m_editor->form().withFoundTask().task, m_preview->choices());
    if (dialog.exec() != QDialog::Accepted) return;
    m_services.editor.changeQueue([name = m_document.config().runName(),
                                   trials = dialog.trials()](RunQueue& queue) { queue.addSweep(name, trials); },
                                  true);
    emit m_services.navigator.queueWanted();
}

void ExperimentPage::crossValidate() {
    if (m_editor->commit() && askAndCrossValidate(this, m_document.config(), m_services.editor))
        emit m_services.navigator.queueWanted();
}

void ExperimentPage::showEvent(QShowEvent* /*event*/) { refresh(); }

void ExperimentPage::hideEvent(QHideEvent* /*event*/) { refresh(); }

}

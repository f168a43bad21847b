#include "ui/pages/data/data_page.h"

#include "core/tasks/corrected_copy.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/data/corrections_dialog.h"
#include "ui/pages/data/label_panel.h"
#include "ui/pages/data/rename_dialog.h"
#include "ui/pages/data/review_panel.h"
#include "ui/pages/data/rows_panel.h"
#include "ui/services/data_session.h"
#include "ui/services/exporter.h"
#include "ui/services/navigator.h"
#include "ui/services/train_controller.h"

#include <QEvent>
#include <QTabWidget>
#include <QToolButton>

namespace trainyard::ui {

DataPage::DataPage(const Services& services)
    : m_services(services), m_title(shrinkable(makeLabel({}, Tone::PageTitle))),
      m_summary(shrinkable(makeLabel({}, Tone::Muted))), m_tabs(new QTabWidget),
      m_rows(new RowsPanel({services.session, services.exporter, services.notifier}, services.navigator)),
      m_review(new ReviewPanel(services.session, services.navigator)),
      m_label(new LabelPanel(services.session, services.navigator)) {
    makeActions();
    m_summary->setObjectName("correctionsSummary");
    m_summary->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_tabs->setObjectName("dataTabs");
    m_tabs->setDocumentMode(true);
    m_tabs->addTab(m_rows, tr("Rows"));
    m_tabs->addTab(m_review, tr("Review"));
    m_tabs->addTab(m_label, tr("Label"));
    auto* corrections = menuButton(tr("Corrections"), {m_rename, m_list, m_copyTraining, m_copyValidation, m_copyTest});
    corrections->setObjectName("correctionsButton");
    auto* train = buttonFor(m_train);
    auto bold = train->font();
    bold.setBold(true);
    train->setFont(bold);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(rowOf({m_title, m_summary, buttonFor(m_undo), buttonFor(m_redo), corrections, train}, m_summary));
    layout->addWidget(m_tabs, 1);
    setFocusProxy(m_rows);

    connect(m_tabs, &QTabWidget::currentChanged, this, [this] {
        setFocusProxy(m_tabs->currentWidget());
        if (isVisible()) setFocus();
    });
    for (const auto signal : {&DataSession::stateChanged, &DataSession::replaced, &DataSession::corrected})
        connect(&services.session, signal, this, &DataPage::refresh);
    for (const auto signal : {&DataSession::saving, &DataSession::refused})
        connect(&services.session, signal, this, &DataPage::refreshActions);
    connect(&services.trainer, &TrainController::changed, this, &DataPage::refreshActions);
    refresh();
}

void DataPage::makeActions() {
    auto& session = m_services.session;
    m_undo = makeAction(this, {"undoCorrection", tr("&Undo"), {}, QKeySequence::Undo}, [&session] { session.undo(); });
    m_redo = makeAction(this, {"redoCorrection", tr("&Redo")}, [&session] { session.redo(); });
    m_redo->setShortcuts(QKeySequence::Redo);
    m_rename = makeAction(this, {"renameLabels", tr("Rename or &Merge Labels…"), {}, Qt::CTRL | Qt::SHIFT | Qt::Key_M},
                          [this] { askToRenameLabels(this, m_services.session); });
    m_list = makeAction(this, {"listCorrections", tr("&List the Corrections…")},
                        [this] { showCorrections(this, m_services.session); });
    m_copyTraining =
        makeAction(this, {"exportCorrected", tr("&Export a Corrected Copy…"), {}, Qt::CTRL | Qt::SHIFT | Qt::Key_E},
                   [this] { exportCopy(RowSource::TrainingFile); });
    m_copyValidation = makeAction(this, {"exportCorrectedValidation", tr("Export One of the &Validation File…")},
                                  [this] { exportCopy(RowSource::ValidationFile); });
    m_copyTest = makeAction(this, {"exportCorrectedTest", tr("Export One of the &Test File…")},
                            [this] { exportCopy(RowSource::TestFile); });
    m_train = makeAction(
        this,
        {"trainData", tr("Train"), tr("Start a new run with these corrections"), Qt::CTRL | Qt::Key_Return, "play"},
        [this] { m_services.session.whenSaved([this] { emit m_services.navigator.trainingWanted(); }); });
}

void DataPage::showTab(QWidget* tab) {
    m_tabs->setCurrentWidget(tab);
    if (isVisible()) setFocus();
}

void DataPage::showDuplicates() {
    showTab(m_rows);
    m_rows->showOnly(RowKind::Duplicates);
}

void DataPage::showReview() {
    showTab(m_review);
    m_review->start();
}

void DataPage::showLabel() { showTab(m_label); }

void DataPage::refresh() {
    const auto& file = m_services.session.config().data.train;
    m_title->setText((file.empty() ? tr("Data") : toQt(file.filename())) + ' ');
    m_summary->setText(summary());
    m_summary->setToolTip(m_summary->text().isEmpty() ? QString() : plainToolTip(m_summary->text()));
    refreshActions();
}

QString DataPage::summary() const {
    const auto& rows = m_services.session.rows();
    if (!rows) return {};
    if (rows->files()->correctionsFile().empty()) return tr("corrections are switched off on Setup");
    const auto made = toQt(describe(rows->counts()));
    QStringList facts{made.isEmpty() ? tr("no corrections yet") : made};
    if (const auto unmatched = rows->unmatched().size(); unmatched > 0)
        facts << tr("corrections that fit no row: %L1").arg(unmatched);
    return dotted(facts);
}

void DataPage::refreshActions() {
    const auto& session = m_services.session;
    const auto& rows = session.rows();
    const bool isReady = isVisible() && rows;
    const auto answerKind = rows ? rows->files()->answerKind() : AnswerKind::Other;
    // Undo may be pressed before the change that it is meant for has been saved.
    m_undo->setEnabled(isReady && (session.canUndo() || session.isSaving()));
    m_redo->setEnabled(isReady && session.canRedo());
    m_undo->setToolTip(plainToolTip(tr("Undo %1").arg(session.undoTitle())));
    m_redo->setToolTip(plainToolTip(tr("Redo %1").arg(session.redoTitle())));
    m_rename->setEnabled(isReady && (answerKind == AnswerKind::Label || answerKind == AnswerKind::Labels));
    m_list->setEnabled(isReady && !rows->files()->correctionsFile().empty());
    m_copyTraining->setEnabled(isReady);
    m_copyValidation->setVisible(isReady && !rows->files()->dataset().settings.valid.empty());
    m_copyTest->setVisible(isReady && !rows->files()->dataset().settings.test.empty());
    m_train->setEnabled(isReady && !m_services.trainer.running());
}

void DataPage::exportCopy(RowSource source) {
    const auto files = m_services.session.rows()->files();
    const auto& settings = files->dataset().settings;
    auto suggestion = suggestedCopyPath(*files);
    if (source != RowSource::TrainingFile)
        suggestion.replace_filename((source == RowSource::TestFile ? settings.test : settings.valid).stem().string() +
                                    "-corrected" + suggestion.extension().string());
    const auto file = m_services.exporter.askWhereToWrite(this, tr("Export a Corrected Copy"), suggestion.string(),
                                                          tableFileFilters(suggestion.extension().string()));
    if (file.empty()) return;
    m_services.session.whenSaved([this, file, source] {
        const auto rows = m_services.session.rows();
        m_services.exporter.write(file, [&] {
            if (!rows)
                throw InputError({.cause = "The data has changed, and is being read again",
                                  .remedy = "Export the copy once its rows are here"});
            return [rows, file, source](const Watcher& watcher) {
                return writeCorrectedCopy(*rows, file, watcher, source).warnings;
            };
        });
    });
}

bool DataPage::event(QEvent* event) {
    auto& session = m_services.session;
    if (event->type() == QEvent::Show || event->type() == QEvent::Hide) {
        session.setWatched(isVisible());
        refresh();
    }
    // The user may come back from editing or mending the data in another program.
    if (event->type() == QEvent::WindowActivate && isVisible() && session.state() != DataSession::State::Unread)
        session.refresh();
    return QWidget::event(event);
}

}

#include "ui/pages/data/label_panel.h"

#include "core/config/values.h"
#include "core/config/yaml_edit.h"
#include "ui/common/banner.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/data/job_prompt.h"
#include "ui/pages/data/label_setup.h"
#include "ui/pages/data/label_view.h"
#include "ui/services/data_session.h"
#include "ui/services/navigator.h"

#include <QStackedWidget>

namespace trainyard::ui {
namespace {

// The rows that `now` has added to `before`. Nothing if it differs in any other way.
std::optional<std::vector<LabelledRow>> additionsSince(const Corrections& before, const Corrections& now) {
    const auto [inBefore, inNow] = std::ranges::mismatch(before, now);
    if (inBefore != before.end()) return std::nullopt;
    std::vector<LabelledRow> rows;
    for (const auto& correction : std::ranges::subrange(inNow, now.end())) {
        if (correction.action != Correction::Action::Add) return std::nullopt;
        rows.push_back({correction.row.texts, correction.to});
    }
    return rows;
}

QString unsavedLabelsNotice() { return LabelPanel::tr("The latest labels are not saved. The next one tries again."); }

bool rowsHaveLabels(const CorrectedRows& rows) {
    const auto kind = rows.files()->answerKind();
    return kind == AnswerKind::Label || kind == AnswerKind::Labels;
}

}

LabelPanel::LabelPanel(DataSession& session, Navigator& navigator)
    : m_session(session), m_navigator(navigator), m_banner(new Banner), m_views(new QStackedWidget),
      m_prompt(new JobPrompt("label")), m_setup(new LabelSetup(session)) {
    setObjectName("labelPanel");
    m_banner->setObjectName("labelBanner");
    m_banner->leadOnlyTo({"model.base"});  // a column that a message names is one of the pool, and not on Setup
    makeActions();
    m_view = new LabelView(m_queue, {m_change, m_train});
    for (auto* view : QList<QWidget*>{m_setup, m_prompt, m_view}) m_views->addWidget(view);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, fontMetrics().height() / 2, 0, 0);
    layout->addWidget(m_banner);
    layout->addWidget(m_views, 1);

    connect(m_setup, &LabelSetup::startWanted, this, [this] {
        // The file of labelled rows is read again, so the last answers have to be in it.
        m_saving.run([](const Watcher&) {}, [this] { start(); });
    });
    connect(m_banner, &Banner::fieldWanted, &navigator, &Navigator::fieldWanted);
    connect(m_view, &LabelView::chosen, this, &LabelPanel::answer);
    connect(m_view, &LabelView::undoWanted, this, &LabelPanel::undo);
    connect(&m_queue, &LabelQueue::progressed, this,
            [this](const Progress& progress) { m_prompt->showProgress(progress, m_stop); });
    connect(&m_queue, &LabelQueue::started, this, [this](const Strings& warnings) {
        m_banner->showWarnings(toQt(warnings));
        refresh();
        takeCorrections();  // any that were made meanwhile
    });
    connect(&m_queue, &LabelQueue::failed, this, [this](const Problem& problem) {
        stop();
        m_banner->showProblem(problem);
    });
    connect(&m_saving, &Background::failed, this,
            [this](const Problem& problem) { m_banner->showError(toQt(problem) + ' ' + unsavedLabelsNotice()); });
    connect(&session, &DataSession::stateChanged, this, [this] {
        const bool needsNoData = !m_request.rows && m_session.state() == DataSession::State::NoData;
        needsNoData ? refresh() : stop();
    });
    connect(&session, &DataSession::replaced, this, [this] {
        m_setup->recall();
        stop();
    });
    for (const auto signal : {&DataSession::corrected, &DataSession::refused})
        connect(&session, signal, this, &LabelPanel::takeCorrections);
    refresh();
}

void LabelPanel::makeActions() {
    m_read = makeAction(this, {"readToLabel", tr("Read the Data")}, [this] { m_session.refresh(); });
    m_stop = makeAction(this, {"stopLabelling", tr("Stop")}, [this] {
        m_session.stopReading();
        stop();
    });
    m_change = makeAction(this, {"changePool", tr("Other Rows or Labels")}, [this] { stop(); });
    m_train = makeAction(
        this, {"trainOnLabels", tr("Train on These Labels"), tr("Open the file of labelled rows on the Setup page")},
        [this] { trainOnFile(); });
}

void LabelPanel::offerFile(const std::filesystem::path& file, const Strings& assignments) {
    m_setup->setPool(file, assignments);
    stop();
    setFocus();
}

void LabelPanel::start() {
    if (!m_session.rows() && m_session.state() != DataSession::State::NoData) return;
    m_banner->hide();
    m_isOutdated = false;
    m_request = m_setup->request();
    m_setup->rememberFor(m_request.rows ? m_request.config.data.train : m_request.output);
    m_queue.start(m_request);
    m_prompt->showProgress({"Reading the rows to label"}, m_stop);
    refresh();
}

void LabelPanel::stop() {
    m_banner->hide();
    m_queue.stop();
    m_request = {};
    m_isOutdated = false;
    refresh();
}

void LabelPanel::refresh() {
    const bool hadFocus = isAncestorOf(window()->focusWidget());
    auto* view = viewForState();
    m_train->setVisible(m_queue.file() != nullptr);
    setFocusProxy(view);
    if (m_views->currentWidget() == view) return;
    m_views->setCurrentWidget(view);
    if (hadFocus) view->setFocus();
}

QWidget* LabelPanel::viewForState() {
    using State = DataSession::State;
    if (m_queue.isReady()) return m_view;
    if (m_queue.isStarting()) return m_prompt;
    switch (m_session.state()) {
    case State::NoData: return m_setup;
    case State::Unread: m_prompt->showOffer(tr("The data has not been read."), m_read); break;
    case State::Reading: m_prompt->showProgress({"Reading the data"}, m_stop); break;
    case State::Failed: m_prompt->showProblem(m_session.problem(), m_read); break;
    case State::Ready:
        if (rowsHaveLabels(*m_session.rows())) return m_setup;
        m_prompt->showOffer(tr("Rows can be suggested only for a task that gives each row one label or several."),
                            nullptr);
        break;
    }
    return m_prompt;
}

void LabelPanel::answer(const Strings& labels) {
    const auto* row = m_queue.current();
    if (!row) return;
    if (m_request.rows) m_session.correct({Correction::add(row->texts, labels)}, tr("Label Row"));
    m_queue.answer(labels);
    if (!m_request.rows) saveFile();
}

void LabelPanel::undo() {
    if (m_queue.unskip() || m_queue.answers().empty()) return;
    auto rows = m_queue.labelledRows();
    rows.pop_back();
    m_queue.setAnswers(rows);
    m_request.rows ? m_session.undo() : saveFile();
}

void LabelPanel::takeCorrections() {
    if (!m_queue.isReady() || !m_request.rows || !m_session.rows() || m_session.isSaving()) return;
    const auto added = additionsSince(m_request.rows->corrections(), m_session.rows()->corrections());
    m_isOutdated = !added || !m_queue.setAnswers(*added);
    if (m_isOutdated && isVisible()) start();
}

void LabelPanel::saveFile(const std::function<void()>& then) {
    m_saving.run([file = m_queue.file(), rows = m_queue.labelledRows(),
                  multiLabel = m_queue.isMultiLabel()](const Watcher&) { file->save(rows, multiLabel); },
                 [this, then] {
                     if (m_banner->text().endsWith(unsavedLabelsNotice())) m_banner->hide();
                     then();
                 });
}

void LabelPanel::trainOnFile() {
    const auto file = m_queue.file();
    auto rows = m_queue.labelledRows();
    std::ranges::copy(file->earlierRows(), std::back_inserter(rows));
    std::set<std::string> used;
    for (const auto& row : rows) used.insert(row.labels.begin(), row.labels.end());
    if (used.size() < 2) {
        m_banner->showNotice(tr("Training needs rows of at least two labels."));
        return;
    }
    auto text = file->configText(rows.front().texts.size(), m_queue.isMultiLabel());
    if (const auto& config = m_session.config(); config.given("model.base"))
        text = withSetting(text, "model.base", yamlText(config.model.base));
    saveFile([this, output = m_request.output, text] { emit m_navigator.experimentWanted(output, text); });
}

void LabelPanel::showEvent(QShowEvent* /*event*/) {
    if (m_isOutdated) start();
}

}

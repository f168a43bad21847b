#include "ui/services/import_view.h"

#include "core/tasks/remembered_choices.h"
#include "ui/common/banner.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/services/background.h"
#include "ui/services/import_format_bar.h"
#include "ui/services/import_table.h"

#include <QApplication>

namespace trainyard::ui {

ImportView::ImportView(QWidget* parent)
    : QWidget(parent), m_view(std::make_shared<FileView>()), m_formats(new ImportFormatBar), m_banner(new Banner),
      m_table(new ImportTable), m_summary(wrapping(makeLabel())), m_encodingCheck(wrapping(makeLabel({}, Tone::Muted))),
      m_starts(new Background(qApp)), m_wholes(new Background(qApp)) {
    setObjectName("importView");
    m_banner->setObjectName("importBanner");
    m_summary->setObjectName("importSummary");
    m_encodingCheck->setObjectName("encodingCheck");
    m_encodingCheck->hide();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_formats);
    layout->addWidget(m_banner);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_encodingCheck);
    layout->addWidget(m_summary);

    connect(m_formats, &ImportFormatBar::chosen, this, &ImportView::chooseFormat);
    connect(m_table, &ImportTable::rolePicked, this, &ImportView::chooseRole);
    connect(m_banner, &Banner::fieldWanted, this, &ImportView::focusOn);
    for (auto* background : {m_starts, m_wholes})
        connect(background, &Background::failed, this, [this](const Problem& problem) {
            m_summary->clear();
            m_banner->showProblem(problem);
        });
}

// A workbook cannot be stopped halfway, so the jobs are left to end by themselves and the window does not wait.
ImportView::~ImportView() {
    for (auto* background : {m_starts, m_wholes}) {
        background->cancel();
        background->run([](const Watcher&) {}, [background] { background->deleteLater(); });
    }
}

void ImportView::open(const FileRequest& request) {
    m_request = request;
    m_takesFocus = true;
    m_edit.reset();
    for (auto* background : {m_starts, m_wholes}) background->cancel();
    present({.file = request.file}, false);
    m_starts->run(
        [request](const Watcher&) {
            if (request.use == FileUse::Train && !request.settings.data.train.empty())
                return choicesIn(request.settings);
            return recallChoices(request.file, request.use).value_or(RememberedChoices()).choices;
        },
        [this](const ReadingChoices& choices) {
            m_choices = choices;
            read();
        });
}

std::optional<ImportedFile> ImportView::imported() const {
    if (!m_isFinal || !m_view->isUsable) return std::nullopt;
    return importedFile(m_request, *m_view);
}

void ImportView::remember() {
    if (const auto file = imported())
        m_starts->run([file, use = m_request.use](const Watcher&) { rememberChoices(file->file, use, file->choices); },
                      [] {});
}

void ImportView::read() {
    for (auto* background : {m_starts, m_wholes}) background->cancel();
    m_isFinal = false;
    presentSummary();
    emit changed();
    m_starts->run([request = m_request, choices = m_choices](
                      const Watcher& watcher) { return viewFile(request, choices, Extent::Start, watcher); },
                  [this](FileView& view) {
                      const bool isWhole = view.isWhole;
                      present(std::move(view), isWhole);
                      if (!isWhole) readWhole();
                  });
}

void ImportView::readWhole() {
    m_wholes->run([request = m_request, choices = m_choices](
                      const Watcher& watcher) { return viewFile(request, choices, Extent::Whole, watcher); },
                  [this](FileView& view) { present(std::move(view), true); });
}

void ImportView::present(FileView view, bool isFinal) {
    m_view = std::make_shared<FileView>(std::move(view));
    m_isFinal = isFinal;
    m_roles = m_view->roles;
    if (m_edit && m_edit->column >= m_view->references.size()) m_edit.reset();
    m_formats->present(*m_view, m_request.use);
    m_table->present(m_view, m_request.use == FileUse::Predict);
    presentRoles();
    presentMessages();
    presentSummary();
    if (isFinal && std::exchange(m_takesFocus, false) && m_view->problem) focusOn(m_view->problem->key);
    emit changed();
}

void ImportView::presentRoles() {
    Strings roles(m_view->firstRows.columns.size());
    for (std::size_t column = 0; column < m_view->references.size(); ++column) {
        roles[column] = m_roles.keyOf(column);
        if (roles[column].empty() && std::ranges::count(m_choices.leftOut, m_view->references[column]) > 0)
            roles[column] = ImportTable::leftOut;
    }
    m_table->showRoles(roles);
}

void ImportView::presentMessages() {
    auto reachable = m_formats->keys();
    reachable.insert(reachable.end(), m_view->offeredRoles.begin(), m_view->offeredRoles.end());
    m_banner->leadOnlyTo(reachable);
    if (auto problem = m_view->problem) {
        problem->file = problem->file.filename();
        m_banner->showProblem(*problem);
    } else if (m_view->lacksLabels) {
        const auto notice = tr("No column seems to hold labels. Label these rows, or give a column the role Label.");
        if (m_view->warnings.empty())
            m_banner->showNotice(notice);
        else
            m_banner->showWarnings(QStringList(notice) + toQt(m_view->warnings));
    } else {
        m_banner->showWarnings(toQt(m_view->warnings));
    }
    // Any bytes are valid in most old encodings, so only the reader can tell whether it is the right one.
    const auto& sample = m_view->beyondAscii;
    const bool mayBeMisread = m_view->format.isText && m_view->format.markedEncoding.empty() &&
                              m_view->settings.encoding != DataConfig().encoding;
    m_encodingCheck->setVisible(sample && mayBeMisread);
    if (sample)
        m_encodingCheck->setText(
            tr("If line %1 looks wrong, try another encoding:  %2")
                .arg(QLocale().toString(static_cast<qlonglong>(sample->line)), toQt(sample->text).simplified()));
}

void ImportView::presentSummary() {
    const auto counted = [](std::int64_t count, const QString& one, const QString& several) {
        return count == 1 ? one : several.arg(QLocale().toString(static_cast<qlonglong>(count)));
    };
    QStringList facts;
    if (!m_isFinal) facts << tr("Reading…");
    if (m_isFinal && m_view->isUsable) facts << counted(m_view->rows, tr("1 row"), tr("%1 rows"));
    if (m_isFinal && !m_view->references.empty())
        facts << counted(std::ssize(m_view->references), tr("1 column"), tr("%1 columns"));
    if (m_isFinal && m_view->isUsable && std::cmp_greater(m_view->rows, m_view->firstRows.rows()))
        facts << tr("the first %1 are shown").arg(m_view->firstRows.rows());
    if (m_isFinal) facts << m_table->describeRoles();
    if (m_view->file != m_request.file) facts << tr("from %1").arg(toQt(m_view->file.filename()));
    m_summary->setText(dotted(facts));
}

void ImportView::chooseFormat(const std::string& key, const std::string& yaml) {
    if (m_isFinal) m_choices.settings = m_view->choices.settings;
    if (key == "data.header" || key == "data.encoding") chooseRolesByPlace(m_choices, *m_view, m_roles);
    m_choices.choose(key, yaml);
    m_edit.reset();
    read();
}

// The arrow keys pass through other roles on their way, and each takes its role from another column for a moment.
void ImportView::chooseRole(std::size_t column, const std::string& role) {
    if (m_isFinal) m_choices.settings = m_view->choices.settings;
    if (!m_edit || m_edit->column != column) m_edit = {column, m_roles};
    const bool isLeftOut = role == ImportTable::leftOut;
    const auto roles = withRole(*m_view, m_edit->before, column, isLeftOut ? "" : role);
    std::erase(m_choices.leftOut, m_view->references.at(column));
    if (isLeftOut) m_choices.leftOut.push_back(m_view->references[column]);
    if (roles != m_roles) chooseRoles(m_choices, *m_view, roles);
    m_roles = roles;
    presentRoles();
    read();
}

void ImportView::focusOn(const std::string& key) {
    if (std::ranges::count(columnKeys(), key) > 0)
        m_table->focusOnRole(key);
    else
        m_formats->focusOn(key);
}

}

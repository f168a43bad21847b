#include "ui/pages/data/label_setup.h"

#include "ui/common/path_question.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/services/data_session.h"
#include "ui/services/dialogs.h"
#include "ui/services/import_dialog.h"

#include <QCheckBox>
#include <QFormLayout>
#include <QPlainTextEdit>
#include <QSettings>
#include <QToolButton>
#include <QUrl>

namespace trainyard::ui {
namespace {

QString labellingKey(const std::filesystem::path& file, const char* what) {
    return "labelling/" + QUrl::toPercentEncoding(toQt(file)) + '/' + what;
}

}

Strings labelNamesIn(const QString& text) {
    auto parts = text.trimmed().split('\n');
    if (parts.size() == 1) parts = parts.front().split(',', Qt::SkipEmptyParts);
    for (auto& part : parts) part = part.trimmed();
    parts.removeDuplicates();
    Strings names;
    for (const auto& part : parts)
        if (!part.isEmpty()) names.push_back(part.toStdString());
    return names;
}

LabelSetup::LabelSetup(const DataSession& session)
    : m_session(session), m_form(new QFormLayout), m_about(wrapping(makeLabel({}, Tone::Muted))),
      m_poolName(shrinkable(makeLabel())), m_namesTitle(makeLabel()), m_names(new QPlainTextEdit),
      m_multiLabel(new QCheckBox(tr("A row may have several labels"))), m_outputName(shrinkable(makeLabel())) {
    const int unit = fontMetrics().height();
    m_poolName->setObjectName("poolName");
    m_outputName->setObjectName("labelledFileName");
    m_multiLabel->setObjectName("severalLabels");
    m_names->setObjectName("labelNames");
    m_names->setTabChangesFocus(true);
    m_names->setMaximumHeight(unit * 12);
    m_namesTitle->setBuddy(m_names);
    m_choosePool = buttonFor(makeAction(this, {"choosePool", tr("Choose…"), tr("Choose a file of unlabelled rows")},
                                        [this] { choosePool(); }));
    auto* change = makeAction(this, {"chooseLabelledFile", tr("Change…")}, [this] { chooseOutput(); });
    m_start =
        makeAction(this, {"startLabelling", tr("Start Labelling"), {}, Qt::Key_F5}, [this] { emit startWanted(); });
    m_outputRow = rowOf({m_outputName, buttonFor(change)}, m_outputName);

    auto* sheet = new QWidget;
    sheet->setMaximumWidth(unit * 44);
    sheet->setLayout(m_form);
    m_form->setSpacing(unit * 2 / 3);
    m_form->addRow(m_about);
    m_form->addRow(tr("Rows to label"), rowOf({m_poolName, m_choosePool}, m_poolName));
    m_form->addRow(m_namesTitle, m_names);
    m_form->addRow(QString(), m_multiLabel);
    m_form->addRow(tr("Keep the labels in"), m_outputRow);
    m_form->addRow(QString(), rowOf({buttonFor(m_start)}));
    auto* layout = new QHBoxLayout(this);
    layout->addStretch(1);
    layout->addWidget(sheet, 4, Qt::AlignTop);
    layout->addStretch(1);
    refresh();
}

void LabelSetup::recall() {
    const auto& training = m_session.config().data.train;
    if (!m_session.rows()) {
        refresh();
        return;
    }
    const QSettings settings;
    const auto pool = toPath(settings.value(labellingKey(training, "pool")).toString());
    Strings assignments;
    for (const auto& each : settings.value(labellingKey(training, "assignments")).toStringList())
        assignments.push_back(each.toStdString());
    // A training file that is only partly labelled has rows of its own to offer.
    setPool(pool.empty() && m_session.rows()->files()->dataset().skippedRows > 0 ? training : pool, assignments);
}

void LabelSetup::setPool(const std::filesystem::path& file, const Strings& assignments) {
    m_pool = file;
    m_assignments = assignments;
    m_output = file.empty() ? file : LabelledFile::beside(file);
    const QSettings settings;
    m_names->setPlainText(settings.value(labellingKey(file, "names")).toString());
    m_multiLabel->setChecked(settings.value(labellingKey(file, "several")).toBool());
    if (const auto output = settings.value(labellingKey(file, "output")).toString(); !output.isEmpty())
        m_output = toPath(output);
    refresh();
}

void LabelSetup::rememberFor(const std::filesystem::path& trainingFile) const {
    QSettings settings;
    settings.setValue(labellingKey(trainingFile, "pool"), toQt(m_pool));
    settings.setValue(labellingKey(trainingFile, "assignments"), toQt(m_assignments));
    settings.setValue(labellingKey(m_pool, "names"), m_names->toPlainText());
    settings.setValue(labellingKey(m_pool, "several"), m_multiLabel->isChecked());
    settings.setValue(labellingKey(m_pool, "output"), toQt(m_output));
}

LabelRequest LabelSetup::request() const {
    return {.pool = m_pool,
            .assignments = m_assignments,
            .names = labelNamesIn(m_names->toPlainText()),
            .config = m_session.config(),
            .embedder = m_session.embedder(),
            .rows = m_session.rows(),
            .output = m_output,
            .multiLabel = m_multiLabel->isChecked()};
}

void LabelSetup::choosePool() {
    const auto file = askForData(this, tr("Choose the Rows to Label"));
    if (file.empty()) return;
    const auto imported = askHowToRead(
        this,
        {.file = file, .use = FileUse::Label, .settings = settingsForPool(m_session.config(), m_session.rows().get())});
    if (!imported) return;
    const auto typed = m_names->toPlainText();
    setPool(imported->file, imported->assignments);
    if (m_names->toPlainText().isEmpty()) m_names->setPlainText(typed);
    if (m_session.rows())
        emit startWanted();
    else
        m_names->setFocus();
}

void LabelSetup::chooseOutput() {
    // A file that is there is added to, and not replaced.
    auto file = askForPath(this, {.kind = PathQuestion::Kind::NewFile,
                                  .title = tr("Keep the Labels In"),
                                  .filters = {tr("JSON Lines (*.jsonl)")},
                                  .name = m_output,
                                  .confirmsReplacing = false});
    if (file.empty()) return;
    if (file.extension() != ".jsonl") file += ".jsonl";
    m_output = file;
    refresh();
}

void LabelSetup::refresh() {
    const bool hasData = m_session.rows() != nullptr;
    m_about->setText(
        (hasData
             ? tr("Label the rows that the model would learn most from, one key each. They are added to the "
                  "training rows, in the file of corrections.")
             : tr("Start from the labels' names alone. You get the rows that a model would learn most from, one key "
                  "each, and they make a file to train on.")) +
        ' ' + tr("The base model is downloaded if it is not here."));
    m_poolName->setText(m_pool.empty() ? tr("No file is chosen.") : toQt(m_pool.filename()));
    m_poolName->setToolTip(m_pool.empty() ? QString() : plainToolTip(toQt(m_pool)));
    m_outputName->setText(toQt(m_output.filename()));
    m_outputName->setToolTip(plainToolTip(toQt(m_output)));
    m_namesTitle->setText(hasData ? tr("Other labels") : tr("Labels"));
    m_names->setPlaceholderText(hasData ? tr("Any that the data does not have yet, one on a line")
                                        : tr("One on a line. Names that say what they mean give a better start."));
    m_form->setRowVisible(m_multiLabel, !hasData);
    m_form->setRowVisible(m_outputRow, !hasData && !m_pool.empty());
    m_start->setEnabled(!m_pool.empty());
    setFocusProxy(m_pool.empty() ? m_choosePool : m_names);
}

}

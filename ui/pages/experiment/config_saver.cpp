#include "ui/pages/experiment/config_saver.h"

#include "core/base/files.h"
#include "core/config/drafts.h"
#include "ui/common/path_question.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/services/recent_work.h"

namespace trainyard::ui {

ConfigSaver::ConfigSaver(QWidget& dialogParent, ConfigDocument& document)
    : m_dialogParent(dialogParent), m_document(document) {
    m_draftTimer.setSingleShot(true);
    m_draftTimer.setInterval(std::chrono::milliseconds(400));
    connect(&m_draftTimer, &QTimer::timeout, this, &ConfigSaver::updateDraft);
    connect(&document, &ConfigDocument::changed, &m_draftTimer, qOverload<>(&QTimer::start));
    connect(&document, &ConfigDocument::saved, this, &ConfigSaver::updateDraft);
    connect(&m_background, &Background::failed, this, &ConfigSaver::failed);
}

ConfigSaver::~ConfigSaver() {
    if (m_draftTimer.isActive()) updateDraft();
}

void ConfigSaver::updateDraft() {
    m_draftTimer.stop();
    const Draft draft{m_document.source().origin, m_document.source().text};
    if (draft.subject.empty()) return;
    m_background.run([draft, modified = m_document.modified()](
                         const Watcher&) { modified ? keepDraft(draft) : dropDraft(draft.subject); },
                     [] {});
}

void ConfigSaver::save(bool underNewName, const std::function<void()>& then) {
    const auto source = m_document.source();
    auto file = source.file;
    if (underNewName || !source.ownsFile) {
        const bool isRunConfig = !source.ownsFile && file.filename() == "config.yaml";
        if (isRunConfig) file = file.parent_path() += ".yaml";
        file = askForPath(&m_dialogParent, {.kind = PathQuestion::Kind::NewFile,
                                            .title = tr("Save the Configuration"),
                                            .filters = {tr("YAML (*.yaml *.yml)")},
                                            .name = file});
        if (file.empty()) return;
    }
    const auto text = m_document.textFor(file);
    m_background.run(
        [file, text, origin = source.origin](const Watcher&) {
            replaceFile(file, text);
            dropDraft(origin);
        },
        [this, source, file, text, then] {
            rememberWork(toQt(file));
            if (m_document.source().origin != source.origin) return;
            if (source.ownsFile && file == source.file) {
                m_document.markSaved(text);
            } else {
                const auto sinceEdited = m_document.textFor(file);
                m_document.open({text, file, true, file});
                m_document.setText(sinceEdited);
            }
            if (then) then();
        });
}

bool ConfigSaver::leave(const std::function<void()>& retry) {
    // A proposal has no file to save to, so nothing is asked. The start page offers its draft.
    if (m_document.modified() && m_document.source().ownsFile) {
        const int choice =
            ask(&m_dialogParent, tr("Save the changes to %1?").arg(toQt(m_document.source().file.filename())),
                tr("Otherwise they are lost."), {tr("Save"), tr("Discard")}, tr("Cancel"));
        if (choice == 0) save(false, retry);
        if (choice != 1) return false;
        m_document.revert();
    }
    updateDraft();
    return true;
}

}

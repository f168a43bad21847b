#include "ui/common/path_question.h"

#include "ui/common/path_browser.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QFileDialog>
#include <QFileSystemModel>
#include <QGridLayout>
#include <QPushButton>
#include <QThreadPool>

namespace trainyard::ui {
namespace {

namespace fs = std::filesystem;

// Qt's dialog silently leaves out names that are not UTF-8. This one says so, and offers to go on in a PathBrowser.
class QtFileDialog final : public QFileDialog {
public:
    static constexpr int browserWanted = 2;

    QtFileDialog(QWidget* parent, const PathQuestion& question)
        : QFileDialog(parent, question.title, toQt(question.folder)), m_question(question) {
        using enum PathQuestion::Kind;
        setFileMode(question.kind == File ? ExistingFile : question.kind == Folder ? Directory : AnyFile);
        setOption(ShowDirsOnly, question.kind == Folder);
        if (!question.filters.isEmpty()) setNameFilters(question.filters);
        if (question.kind == NewFile) {
            setAcceptMode(AcceptSave);
            setOption(DontConfirmOverwrite, !question.confirmsReplacing);
            selectFile(toQt(question.name));
        }
        // A desktop's own dialog has no layout, and lists what it likes.
        if (auto* grid = qobject_cast<QGridLayout*>(layout())) addNotice(*grid);
    }

    // The question as the user has left it.
    PathQuestion continued() const {
        auto question = m_question;
        question.folder = toPath(directory().path());
        std::ranges::stable_partition(question.filters, [&](const auto& each) { return each == selectedNameFilter(); });
        if (const auto typed = toPath(selectedFiles().value(0));
            question.kind == PathQuestion::Kind::NewFile && typed.parent_path() == question.folder)
            question.name = typed.filename();
        return question;
    }

private:
    void addNotice(QGridLayout& grid) {
        auto* text = makeLabel(QObject::tr("Some names here are not listed, as they are not UTF-8."));
        auto* show = new QPushButton(QObject::tr("Show &All Names"));
        show->setObjectName("showAllNames");
        show->setAutoDefault(false);
        connect(show, &QPushButton::clicked, this, [this] { done(browserWanted); });
        const int row = grid.rowCount();
        grid.addWidget(text, row, 0, 1, 2);
        grid.addWidget(show, row, 2);
        m_notice = {text, show};
        showNotice(false);
        m_scanner.setMaxThreadCount(1);  // so that the last answer is about the last folder
        scanFolder();
        // Unlike directoryEntered, this also follows the Back and Forward buttons.
        connect(findChild<QFileSystemModel*>(), &QFileSystemModel::rootPathChanged, this, &QtFileDialog::scanFolder,
                Qt::QueuedConnection);
        connect(this, &QFileDialog::filterSelected, this, &QtFileDialog::scanFolder);
    }

    // On another thread, since a folder may be huge or far away.
    void scanFolder() {
        m_scanner.start(
            [this, folder = toPath(directory().path()), kind = m_question.kind, filter = selectedNameFilter()] {
                const bool omits = std::ranges::any_of(listedEntries(folder, kind, filter), [](const auto& entry) {
                    return !isUtf8(toPath(entry.name).string());
                });
                QMetaObject::invokeMethod(this, [this, omits] { showNotice(omits); });
            });
    }

    void showNotice(bool shows) const {
        for (auto* part : m_notice) part->setVisible(shows);
    }

    PathQuestion m_question;
    QList<QWidget*> m_notice;
    QThreadPool m_scanner;
};

fs::path answerTo(QWidget* parent, PathQuestion question) {
    if (isUtf8((question.folder / question.name).string())) {
        QtFileDialog dialog(parent, question);
        const int outcome = dialog.exec();
        if (outcome == QDialog::Rejected) return {};
        if (outcome == QDialog::Accepted) {
            fs::path chosen = pathFromText(fromFileUrl(dialog.selectedUrls().value(0)).string());
            if (question.kind != PathQuestion::Kind::NewFile) return chosen;
            // The dialog has asked only about replacing the name as it was typed.
            const auto file = withExtensionOf(dialog.selectedNameFilter(), chosen);
            return file == chosen || mayWrite(parent, question, file) ? file : fs::path();
        }
        question = dialog.continued();
    }
    PathBrowser browser(parent, question);
    return browser.exec() == QDialog::Accepted ? browser.chosen() : fs::path();
}

}

fs::path askForPath(QWidget* parent, PathQuestion question) {
    if (question.name.has_parent_path()) question.folder /= question.name.parent_path();
    question.name = question.name.filename();
    // Qt's dialog starts where it last was, or else in the current folder, but only if it can name that.
    std::error_code ignored;
    static fs::path lastFolder = fs::current_path(ignored);
    if (question.folder.empty() && !isUtf8(lastFolder.string()) && fs::is_directory(lastFolder, ignored))
        question.folder = lastFolder;
    auto answer = answerTo(parent, std::move(question));
    if (!answer.empty()) lastFolder = answer.parent_path();
    return answer;
}

}

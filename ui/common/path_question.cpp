#include "ui/common/path_question.h"

#include "ui/common/path_browser.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QFileDialog>
#include <QFileSystemModel>
#include <QGridLayout>
#include <QPushButton>

namespace trainyard::ui {
namespace {

namespace fs = std::filesystem;

bool isUtf8(const std::string& bytes) { return QByteArrayView(bytes).isValidUtf8(); }

bool hasNamesThatQtOmits(const fs::path& folder) {
    return std::ranges::any_of(entriesOf(folder), [](const auto& entry) { return !isUtf8(entry.path().filename()); });
}

// Qt's dialog silently leaves out names that are not UTF-8. This one says so, and offers to go on in a PathBrowser.
class QtFileDialog final : public QFileDialog {
public:
    static constexpr int browserWanted = 2;

    QtFileDialog(QWidget* parent, const PathQuestion& question)
        : QFileDialog(parent, question.title, toQt(question.folder)) {
        using enum PathQuestion::Kind;
        setFileMode(question.kind == File ? ExistingFile : question.kind == Folder ? Directory : AnyFile);
        setOption(ShowDirsOnly, question.kind == Folder);
        if (!question.filters.isEmpty()) setNameFilters(question.filters);
        if (question.kind == NewFile) {
            setAcceptMode(AcceptSave);
            setOption(DontConfirmOverwrite, !question.confirmsReplacing);
            selectFile(toQt(question.name));
            setDefaultSuffix(extensionOf(question.filters.value(0)));
            connect(this, &QFileDialog::filterSelected, this,
                    [this](const QString& filter) { setDefaultSuffix(extensionOf(filter)); });
        }
        // A desktop's own dialog has no layout, and lists what it likes.
        if (auto* grid = qobject_cast<QGridLayout*>(layout())) addNotice(*grid);
    }

private:
    void addNotice(QGridLayout& grid) {
        auto* text = makeLabel(QObject::tr("Some names here are not listed, as they are not UTF-8."));
        auto* show = new QPushButton(QObject::tr("Show &All Names"));
        show->setObjectName("showAllNames");
        show->setAutoDefault(false);
        connect(show, &QPushButton::clicked, this, [this] { QDialog::done(browserWanted); });
        const int row = grid.rowCount();
        grid.addWidget(text, row, 0, 1, 2);
        grid.addWidget(show, row, 2);
        const auto refresh = [this, text, show] {
            const bool omits = hasNamesThatQtOmits(toPath(directory().path()));
            text->setVisible(omits);
            show->setVisible(omits);
        };
        refresh();
        // Unlike directoryEntered, this also follows the Back and Forward buttons.
        connect(findChild<QFileSystemModel*>(), &QFileSystemModel::rootPathChanged, this, refresh,
                Qt::QueuedConnection);
    }
};

fs::path answerTo(QWidget* parent, PathQuestion question) {
    if (isUtf8(question.folder) && isUtf8(question.name)) {
        QtFileDialog dialog(parent, question);
        const int outcome = dialog.exec();
        if (outcome == QDialog::Rejected) return {};
        if (outcome == QDialog::Accepted) return pathFromText(fromFileUrl(dialog.selectedUrls().value(0)).string());
        question.folder = toPath(dialog.directory().path());
    }
    PathBrowser browser(parent, question);
    return browser.exec() == QDialog::Accepted ? browser.chosen() : fs::path();
}

}

fs::path askForPath(QWidget* parent, PathQuestion question) {
    static fs::path lastFolder;
    if (question.name.has_parent_path()) question.folder /= question.name.parent_path();
    question.name = question.name.filename();
    std::error_code ignored;
    for (const auto& other : {lastFolder, fs::current_path(ignored)})
        if (question.folder.empty() && fs::is_directory(other, ignored)) question.folder = other;
    auto answer = answerTo(parent, std::move(question));
    if (!answer.empty()) lastFolder = answer.parent_path();
    return answer;
}

QStringList patternsOf(const QString& filter) {
    return filter.section('(', -1).section(')', 0, 0).split(' ', Qt::SkipEmptyParts);
}

QString extensionOf(const QString& filter) { return patternsOf(filter).value(0).mid(1); }

}

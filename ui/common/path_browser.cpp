#include "ui/common/path_browser.h"

#include "core/base/files.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QShortcut>
#include <QStyle>
#include <QToolButton>

#include <format>

namespace trainyard::ui {
namespace {

namespace fs = std::filesystem;

// The characters that stand for bytes have no glyphs, so names that differ only in those would look the same.
QString withBytesSpeltOut(const fs::path& path) {
    QString shown;
    for (const char32_t character : toQt(path).toUcs4()) {
        const auto text = QString::fromUcs4(&character, 1);
        const auto bytes = toPath(text).string();
        shown +=
            bytes == text.toStdString() ? text : toQt(std::format("\\x{:02X}", static_cast<unsigned char>(bytes[0])));
    }
    return shown;
}

bool isFolder(const fs::path& path) {
    std::error_code ignored;
    return fs::is_directory(path, ignored);
}

bool isPresent(const fs::path& path) {
    std::error_code ignored;
    return fs::exists(path, ignored);
}

// Those in the filter's brackets.
QStringList patternsOf(const QString& filter) {
    return filter.section('(', -1).section(')', 0, 0).split(' ', Qt::SkipEmptyParts);
}

}

std::vector<ListedEntry> listedEntries(const fs::path& folder, PathQuestion::Kind kind, const QString& filter) {
    const auto patterns = patternsOf(filter);
    std::vector<ListedEntry> listed;
    std::error_code error;
    for (fs::directory_iterator each(folder, error); !error && each != fs::directory_iterator();
         each.increment(error)) {
        std::error_code ignored;
        const ListedEntry entry{!each->is_directory(ignored), toQt(each->path().filename())};
        const bool fits =
            kind != PathQuestion::Kind::Folder && (patterns.isEmpty() || QDir::match(patterns, entry.name));
        if (!entry.name.startsWith('.') && (!entry.isFile || fits)) listed.push_back(entry);
    }
    std::ranges::sort(listed, {}, [](const auto& each) { return std::pair(each.isFile, each.name.toCaseFolded()); });
    return listed;
}

fs::path withExtensionOf(const QString& filter, fs::path file) {
    if (!file.has_extension()) file += toPath(patternsOf(filter).value(0).mid(1));
    return file;
}

bool mayWrite(QWidget* parent, const PathQuestion& question, const fs::path& file) {
    return !question.confirmsReplacing || !isPresent(file) ||
           ask(parent, PathBrowser::tr("Replace %1?").arg(withBytesSpeltOut(file.filename())),
               PathBrowser::tr("There is a file of that name already."), {PathBrowser::tr("Replace")},
               PathBrowser::tr("Keep")) == 0;
}

PathBrowser::PathBrowser(QWidget* parent, PathQuestion question)
    : QDialog(parent), m_question(std::move(question)), m_place(shrinkable(makeLabel())), m_entries(new QListWidget),
      m_name(new QLineEdit), m_filter(new QComboBox), m_fault(wrapping(makeLabel({}, Tone::Error))) {
    using enum PathQuestion::Kind;
    setWindowTitle(m_question.title);
    m_place->setObjectName("browsedFolder");
    m_entries->setObjectName("browsedEntries");
    m_entries->setAccessibleName(tr("Files and folders"));
    m_entries->setUniformItemSizes(true);
    m_name->setObjectName("browsedName");
    m_filter->addItems(m_question.filters);
    m_filter->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_fault->setObjectName("browsingFault");
    auto* up = makeAction(this, {"parentFolder", tr("Up"), tr("Go to the folder above"), Qt::ALT | Qt::Key_Up},
                          [this] { enter(m_folder.parent_path()); });
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    const auto kind = m_question.kind;
    buttons->button(QDialogButtonBox::Ok)
        ->setText(kind == File     ? tr("&Open")
                  : kind == Folder ? tr("&Choose")
                                   : tr("&Save"));

    auto* layout = new QFormLayout(this);
    layout->addRow(rowOf({m_place, buttonFor(up)}, m_place));
    layout->addRow(m_entries);
    layout->addRow(tr("&Name"), m_name);
    layout->addRow(tr("&Type"), m_filter);
    layout->setRowVisible(m_filter, m_filter->count() > 0);
    layout->addRow(m_fault);
    layout->addRow(buttons);
    resize(QSize(38, 28) * fontMetrics().height());

    connect(buttons, &QDialogButtonBox::accepted, this, &PathBrowser::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(m_filter, &QComboBox::currentIndexChanged, this, &PathBrowser::listFolder);
    connect(m_entries, &QListWidget::itemDoubleClicked, this, &PathBrowser::openCurrentItem);
    // As a shortcut, Return opens a folder without also pressing the default button.
    for (const auto key : {Qt::Key_Return, Qt::Key_Enter})
        new QShortcut(key, m_entries, [this] { openCurrentItem(); }, Qt::WidgetShortcut);
    connect(m_entries, &QListWidget::itemSelectionChanged, this, [this] {
        const auto* item = m_entries->selectedItems().value(0);
        if (item && (m_question.kind != NewFile || !isFolder(pathOf(*item)))) m_name->setText(item->text());
    });

    auto start = resolvePath(m_question.folder);
    while (!isFolder(start) && start.has_relative_path()) start = start.parent_path();
    enter(start);
    m_name->setText(toQt(m_question.name));
    (kind == NewFile ? static_cast<QWidget*>(m_name) : m_entries)->setFocus();
}

void PathBrowser::enter(const fs::path& folder) {
    m_folder = folder;
    m_place->setText(withBytesSpeltOut(folder));
    m_fault->clear();
    if (m_question.kind != PathQuestion::Kind::NewFile) m_name->clear();
    listFolder();
}

void PathBrowser::listFolder() {
    const auto fileIcon = style()->standardIcon(QStyle::SP_FileIcon);
    const auto folderIcon = style()->standardIcon(QStyle::SP_DirIcon);
    m_entries->clear();
    for (const auto& [isFile, name] : listedEntries(m_folder, m_question.kind, m_filter->currentText())) {
        auto* item = new QListWidgetItem(isFile ? fileIcon : folderIcon, withBytesSpeltOut(toPath(name)), m_entries);
        item->setData(Qt::UserRole, name);
    }
}

void PathBrowser::openCurrentItem() {
    const auto* item = m_entries->currentItem();
    if (!item) return;
    if (isFolder(pathOf(*item))) {
        enter(pathOf(*item));
        return;
    }
    m_name->setText(item->text());
    accept();
}

fs::path PathBrowser::pathOf(const QListWidgetItem& item) const {
    return m_folder / toPath(item.data(Qt::UserRole).toString());
}

// A name as it is listed means that entry. Any other is a path.
fs::path PathBrowser::namedPath() const {
    const auto name = m_name->text();
    if (const auto* item = m_entries->currentItem(); item && item->text() == name) return pathOf(*item);
    if (const auto* item = m_entries->findItems(name, Qt::MatchExactly).value(0)) return pathOf(*item);
    return resolvePath(toPath(name), m_folder);
}

QString PathBrowser::faultOf(const fs::path& path) const {
    const auto needed = m_question.kind == PathQuestion::Kind::NewFile ? path.parent_path() : path;
    if (m_question.kind == PathQuestion::Kind::File)
        return isPresent(needed) ? QString() : tr("There is no file %1.").arg(withBytesSpeltOut(needed));
    return isFolder(needed) ? QString() : tr("There is no folder %1.").arg(withBytesSpeltOut(needed));
}

void PathBrowser::accept() {
    auto path = namedPath();
    if (m_question.kind != PathQuestion::Kind::Folder && isFolder(path)) {
        m_name->setText(toQt(m_question.name));
        enter(path);
        return;
    }
    m_fault->setText(faultOf(path));
    if (!m_fault->text().isEmpty()) return;
    if (m_question.kind == PathQuestion::Kind::NewFile) {
        path = withExtensionOf(m_filter->currentText(), path);
        if (!mayWrite(this, m_question, path)) return;
    }
    m_chosen = path;
    QDialog::accept();
}

}

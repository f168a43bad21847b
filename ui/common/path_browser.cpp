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

}

std::vector<fs::directory_entry> entriesOf(const fs::path& folder) {
    std::vector<fs::directory_entry> entries;
    std::error_code error;
    for (fs::directory_iterator each(folder, error); !error && each != fs::directory_iterator(); each.increment(error))
        entries.push_back(*each);
    return entries;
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
        const auto name = item ? item->data(Qt::UserRole).toString() : QString();
        if (item && (m_question.kind != NewFile || !isFolder(m_folder / toPath(name)))) m_name->setText(name);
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
    const auto patterns = patternsOf(m_filter->currentText());
    std::vector<std::pair<bool, QString>> listed;  // folders sort first
    for (const auto& entry : entriesOf(m_folder)) {
        const auto name = toQt(entry.path().filename());
        const bool isFile = !isFolder(entry);
        const bool fits =
            m_question.kind != PathQuestion::Kind::Folder && (patterns.isEmpty() || QDir::match(patterns, name));
        if (!name.startsWith('.') && (!isFile || fits)) listed.emplace_back(isFile, name);
    }
    std::ranges::sort(listed, {}, [](const auto& each) { return std::pair(each.first, each.second.toCaseFolded()); });
    const auto fileIcon = style()->standardIcon(QStyle::SP_FileIcon);
    const auto folderIcon = style()->standardIcon(QStyle::SP_DirIcon);
    m_entries->clear();
    for (const auto& [isFile, name] : listed) {
        auto* item = new QListWidgetItem(isFile ? fileIcon : folderIcon, withBytesSpeltOut(toPath(name)), m_entries);
        item->setData(Qt::UserRole, name);
    }
}

void PathBrowser::openCurrentItem() {
    const auto* item = m_entries->currentItem();
    if (!item) return;
    const auto name = item->data(Qt::UserRole).toString();
    if (const auto path = m_folder / toPath(name); isFolder(path)) {
        enter(path);
        return;
    }
    m_name->setText(name);
    accept();
}

fs::path PathBrowser::namedPath() const {
    return m_name->text().isEmpty() ? m_folder : resolvePath(toPath(m_name->text()), m_folder);
}

QString PathBrowser::faultOf(const fs::path& path) const {
    const auto needed = m_question.kind == PathQuestion::Kind::NewFile ? path.parent_path() : path;
    if (m_question.kind == PathQuestion::Kind::File)
        return isPresent(needed) ? QString() : tr("There is no file %1.").arg(withBytesSpeltOut(needed));
    return isFolder(needed) ? QString() : tr("There is no folder %1.").arg(withBytesSpeltOut(needed));
}

bool PathBrowser::mayWrite(const fs::path& file) {
    return !m_question.confirmsReplacing || !isPresent(file) ||
           ask(this, tr("Replace %1?").arg(withBytesSpeltOut(file.filename())),
               tr("There is a file of that name here."), {tr("Replace")}, tr("Keep")) == 0;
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
        if (!path.has_extension()) path += toPath(extensionOf(m_filter->currentText()));
        if (!mayWrite(path)) return;
    }
    m_chosen = path;
    QDialog::accept();
}

}

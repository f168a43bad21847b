#include "ui/pages/start/start_page.h"

#include "core/config/drafts.h"
#include "core/store/comparison.h"
#include "core/tasks/choice.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/pages/shared/status_text.h"
#include "ui/services/recent_work.h"
#include "ui/tasks/registry.h"

#include <QCommandLinkButton>
#include <QGridLayout>
#include <QScrollArea>

namespace trainyard::ui {

StartPage::StartPage() : m_recent(new TableOf<Entry>("recent", tr("Recent work"))) {
    auto* choices = new QGridLayout;
    auto* examples = new QGridLayout;
    const auto addChoice = [&](QGridLayout* grid, const QString& name, const QString& icon, const QString& text,
                               const QString& detail, const auto& chosen) {
        auto* button = new QCommandLinkButton(text, detail);
        button->setObjectName(name);
        button->setIcon(themedIcon(icon));
        connect(button, &QCommandLinkButton::clicked, this, chosen);
        grid->addWidget(button, grid->count() / 2, grid->count() % 2);
    };
    addChoice(choices, "openData", "runs", tr("Open a &data file…"),
              tr("Texts with or without labels, or conversations, in CSV, Excel, JSON or Parquet."),
              &StartPage::dataFileWanted);
    addChoice(choices, "openConfig", "experiment", tr("Open a &configuration…"),
              tr("A YAML file, the same as trainyard --batch takes, or ERNIE-kit's JSON."), &StartPage::configWanted);
    addChoice(choices, "openFolder", "folder", tr("&Open a folder…"),
              tr("A run to look at or resume, a folder of runs or of checkpoints, or a model."),
              &StartPage::folderWanted);
    addChoice(choices, "openManual", "manual", tr("Read the &manual"),
              tr("Every page and setting explained. F1 opens it from anywhere."), &StartPage::manualWanted);
    for (const auto& example : exampleChoices())
        addChoice(examples, example.buttonName, "play", example.buttonText, example.detail,
                  [this, name = example.name] { emit exampleChosen(name); });

    m_recent->setEmptyState(tr("Nothing yet. Your runs, configurations and unsaved edits will be listed here."));
    m_recent->setWideColumn(3);
    m_recent->followFirstRow();
    m_recent->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    m_recent->setMinimumHeight(fontMetrics().height() * 6);
    m_recent->setTextElideMode(Qt::ElideMiddle);
    connect(m_recent, &DataTable::activated, this, [this] {
        if (const auto entry = m_recent->selected()) emit pathChosen(entry->path);
    });

    const int gap = fontMetrics().height();
    auto* logo = new QLabel;
    logo->setPixmap(QIcon(":/trainyard.svg").pixmap(gap * 7 / 2));
    auto* title = new QGridLayout;
    title->setHorizontalSpacing(gap);
    title->addWidget(logo, 0, 0, 2, 1);
    title->addWidget(makeLabel(tr("Trainyard"), Tone::Title), 0, 1);
    title->addWidget(makeLabel(tr("Fine-tune a text model on your own data, on this machine."), Tone::Muted), 1, 1);
    title->setColumnStretch(1, 1);

    auto* column = new QWidget;
    column->setMaximumSize(gap * 56, gap * 46);
    auto* content = new QVBoxLayout(column);
    content->addLayout(title);
    content->addSpacing(gap);
    content->addLayout(choices);
    content->addWidget(makeLabel(tr("Examples"), Tone::Heading));
    content->addLayout(examples);
    content->addSpacing(gap);
    content->addWidget(titled(tr("Recent work"), m_recent), 1);

    auto* page = new QWidget;
    (new QHBoxLayout(page))->addWidget(column);
    auto* scrolling = new QScrollArea;
    scrolling->setWidget(page);
    scrolling->setWidgetResizable(true);
    scrolling->setFrameShape(QFrame::NoFrame);
    scrolling->setFocusPolicy(Qt::NoFocus);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(scrolling);
}

StartPage::Entry StartPage::entryFor(const std::filesystem::path& path) {
    Entry entry{path, toQt(path.filename()), isTrainingFile(path) ? tr("Data") : tr("Configuration")};
    std::error_code gone;
    if (std::filesystem::is_directory(path, gone)) entry.kind = tr("Folder");
    try {
        if (!isRunFolder(path)) return entry;
        const auto run = summarizeRun(path);
        const auto score = scoreOf(run);
        return {path, toQt(run.title()), statusText(run.info.status),
                score ? toQt(run.info.monitor) + ' ' + numberCell(score).text : QString()};
    } catch (const InputError&) {
        return {path, entry.name, tr("Damaged run")};
    }
}

void StartPage::showEvent(QShowEvent* /*event*/) {
    m_background.cancel();
    m_background.run(
        [paths = recentWork()](const Watcher&) {
            std::vector<Entry> entries;
            for (const auto& draft : listDrafts())
                entries.push_back({draft.subject, toQt(draft.subject.filename()), tr("Unsaved edits")});
            std::error_code gone;
            for (const auto& text : paths)
                if (const auto path = toPath(text);
                    std::filesystem::exists(path, gone) && std::ranges::count(entries, path, &Entry::path) == 0)
                    entries.push_back(entryFor(path));
            return entries;
        },
        [this](const std::vector<Entry>& entries) {
            m_recent->setRows(entries,
                              {{tr("Name"), [](const Entry& entry) { return textCell(entry.name); }},
                               {tr("Kind"), [](const Entry& entry) { return textCell(entry.kind); }},
                               {tr("Best"), [](const Entry& entry) { return textCell(entry.best); }},
                               {tr("Place"), [](const Entry& entry) { return textCell(shownPath(entry.path)); }}});
        });
}

}

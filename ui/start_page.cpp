#include "ui/start_page.h"

#include "core/base/numbers.h"
#include "core/store/workspace.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/recent_work.h"

#include <QCommandLinkButton>
#include <QGridLayout>
#include <QHeaderView>
#include <QTreeWidget>

namespace trainyard::ui {
namespace {

QStringList cellsOf(const RunSummary& run) {
    const auto best = run.best && run.best->value ? run.info.monitor + " " + formatMetric(*run.best->value) : "";
    return {toQt(run.folder.filename()), toQt(statusName(run.info.status)), toQt(best), toQt(run.folder.parent_path())};
}

}

StartPage::StartPage()
    : m_heading(shrinkable(makeLabel({}, Tone::Heading))), m_list(new QTreeWidget),
      m_empty(makeLabel(tr("Nothing yet. Your runs and configurations will be listed here."), Tone::Muted)) {
    auto* choices = new QGridLayout;
    const auto addChoice = [&](const char* name, const QString& text, const QString& detail,
                               void (StartPage::*chosen)()) {
        auto* button = new QCommandLinkButton(text, detail);
        button->setObjectName(name);
        connect(button, &QCommandLinkButton::clicked, this, chosen);
        choices->addWidget(button, choices->count() / 2, choices->count() % 2);
    };
    addChoice("example", tr("Try the &example"),
              tr("Sort model-written support messages by topic. It takes seconds and needs no download."),
              &StartPage::exampleChosen);
    addChoice("openData", tr("Train on a &data file…"),
              tr("CSV, TSV, JSON Lines or Parquet, with a column of text and a column of labels."),
              &StartPage::dataFileWanted);
    addChoice("openConfig", tr("Open a &configuration…"), tr("A YAML file, the same as trainyard --batch takes."),
              &StartPage::configWanted);
    addChoice("openRun", tr("Open a &run…"), tr("See its curves and checkpoints, or resume it."),
              &StartPage::runWanted);

    m_list->setObjectName("recent");
    m_list->setAccessibleName(tr("Recent work"));
    m_list->setHeaderLabels({tr("Name"), tr("Status"), tr("Best"), tr("Folder")});
    m_list->setRootIsDecorated(false);
    m_list->setTextElideMode(Qt::ElideMiddle);
    m_list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    (new QVBoxLayout(m_list->viewport()))->addWidget(m_empty, 0, Qt::AlignCenter);
    connect(m_list, &QTreeWidget::itemActivated, this,
            [this](const QTreeWidgetItem* item) { emit pathChosen(toPath(item->data(0, Qt::UserRole).toString())); });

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
    column->setMaximumSize(gap * 56, gap * 40);
    auto* content = new QVBoxLayout(column);
    content->addLayout(title);
    content->addSpacing(gap);
    content->addLayout(choices);
    content->addSpacing(gap);
    content->addWidget(m_heading);
    content->addWidget(m_list, 1);
    (new QHBoxLayout(this))->addWidget(column);
}

void StartPage::showRecent() {
    list(tr("Recent work"), [paths = recentWork()] {
        std::vector<Entry> entries;
        for (const auto& text : paths) {
            const auto path = toPath(text);
            std::error_code gone;
            try {
                if (isRunFolder(path))
                    entries.push_back({path, cellsOf(summarizeRun(path))});
                else if (std::filesystem::exists(path, gone))
                    entries.push_back(
                        {path, {toQt(path.filename()), tr("configuration"), {}, toQt(path.parent_path())}});
            } catch (const InputError&) {
                entries.push_back({path, {toQt(path.filename()), tr("damaged"), {}, toQt(path.parent_path())}});
            }
        }
        return entries;
    });
}

void StartPage::showRunsIn(const std::filesystem::path& folder) {
    list(tr("Runs in %1").arg(toQt(folder)), [folder] {
        std::vector<Entry> entries;
        for (const auto& run : listRuns(folder)) entries.push_back({run.folder, cellsOf(run)});
        return entries;
    });
}

void StartPage::list(const QString& heading, const std::function<std::vector<Entry>()>& find) {
    m_heading->setText(heading);
    m_background.cancel();
    m_background.run([find](const Watcher&) { return find(); },
                     [this](const std::vector<Entry>& entries) {
                         m_list->clear();
                         for (const auto& entry : entries)
                             (new QTreeWidgetItem(m_list, entry.cells))->setData(0, Qt::UserRole, toQt(entry.path));
                         m_empty->setVisible(entries.empty());
                     });
}

}

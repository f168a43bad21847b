#include "ui/services/export_progress.h"

#include "ui/common/copyable_line.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QGridLayout>
#include <QProgressBar>
#include <QPushButton>

namespace trainyard::ui {

ExportProgress::ExportProgress(QWidget* parent, const ExportRequest& request)
    : QDialog(parent), m_headline(wrapping(makeLabel({}, Tone::Heading))), m_detail(wrapping(makeLabel())),
      m_bar(new QProgressBar), m_uses(new QGridLayout), m_button(new QPushButton(tr("Stop"))) {
    setObjectName("exportProgress");
    setWindowTitle(tr("Export the Model"));
    setAttribute(Qt::WA_DeleteOnClose);
    const auto name = toQt(request.target.filename());
    m_headline->setObjectName("exportHeadline");
    m_headline->setText(tr("Exporting the model"));
    m_detail->setObjectName("exportDetail");
    m_detail->setText(tr("Loading the model…"));
    m_detail->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_bar->setAccessibleName(tr("Progress of the export"));
    m_bar->setRange(0, 0);
    m_button->setObjectName("endExport");
    m_button->setAutoDefault(false);
    m_uses->setColumnStretch(1, 1);

    auto* layout = new QVBoxLayout(this);
    layout->addStrut(fontMetrics().height() * 42);
    layout->setSizeConstraint(QLayout::SetFixedSize);
    for (auto* widget : std::initializer_list<QWidget*>{m_headline, m_detail, m_bar}) layout->addWidget(widget);
    layout->addLayout(m_uses);
    layout->addWidget(m_button, 0, Qt::AlignRight);

    connect(m_button, &QPushButton::clicked, this, &ExportProgress::reject);
    connect(&m_background, &Background::progressed, this, &ExportProgress::showProgress);
    connect(&m_background, &Background::failed, this, [this, name](const Problem& problem) {
        m_detail->setForegroundRole(QPalette::BrightText);
        showOutcome(tr("Could not write %1").arg(name), toQt(problem));
    });
    m_background.run(
        [request, stop = m_stop.get_token()](const Watcher& watcher) -> std::optional<ExportResult> {
            try {
                return writeExport(request, {.stop = stop, .onProgress = watcher.onProgress});
            } catch (const Stopped&) {
                return std::nullopt;
            }
        },
        [this, name](const std::optional<ExportResult>& result) {
            if (!result) {
                showOutcome(tr("Stopped"), tr("Nothing was written."));
                return;
            }
            for (const auto& use : result->uses) addUse(use);
            showOutcome(tr("Wrote %1").arg(name), (QStringList{result->summary} + result->warnings).join("\n\n"));
        });
}

ExportProgress::~ExportProgress() { m_stop.request_stop(); }

void ExportProgress::reject() {
    if (!isWriting()) {
        QDialog::reject();
        return;
    }
    m_stop.request_stop();
    m_detail->setText(tr("Stopping…"));
}

void ExportProgress::showProgress(const Progress& progress) {
    if (m_stop.stop_requested()) return;
    m_detail->setText(toQt(progress.task) + u'…');
    m_bar->setMaximum(progress.total > 0 ? 100 : 0);
    if (progress.total > 0) m_bar->setValue(static_cast<int>(100 * progress.done / progress.total));
}

void ExportProgress::showOutcome(const QString& headline, const QString& detail) {
    m_headline->setText(headline);
    m_detail->setText(detail);
    m_bar->hide();
    m_button->setText(tr("Close"));
    m_button->setDefault(true);
}

void ExportProgress::addUse(const ExportResult::Use& use) {
    const int row = m_uses->count() / 2;
    m_uses->addWidget(makeLabel(use.program), row, 0);
    m_uses->addWidget(new CopyableLine(use.program, use.command), row, 1);
}

}

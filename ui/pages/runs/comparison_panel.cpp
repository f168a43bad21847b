#include "ui/pages/runs/comparison_panel.h"

#include "core/compare/comparison_report.h"
#include "core/predict/prediction_files.h"
#include "ui/common/banner.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/services/dialogs.h"
#include "ui/services/exporter.h"

#include <QComboBox>
#include <QHeaderView>
#include <QToolButton>

#include <ranges>

namespace trainyard::ui {
namespace {

constexpr std::size_t mostChangesShown = 10'000;

Cell outcomeCell(const ChangedRow& row) {
    const auto text = row.gain > 0   ? ComparisonPanel::tr("better")
                      : row.gain < 0 ? ComparisonPanel::tr("worse")
                                     : ComparisonPanel::tr("neither");
    return {.text = text, .order = row.gain};
}

}

ComparisonPanel::ComparisonPanel(Exporter& exporter, QAction* choose)
    : m_exporter(exporter), m_rows(new QComboBox), m_verdict(wrapping(makeLabel({}, Tone::Heading))),
      m_notes(wrapping(makeLabel({}, Tone::Muted))), m_summary(wrapping(makeLabel())),
      m_status(wrapping(makeLabel({}, Tone::Muted))), m_banner(new Banner),
      m_scores(new TableOf<ScoreDifference>("comparedScores", tr("Scores of the two runs"))),
      m_changes(new TableOf<const ChangedRow*>("changedRows", tr("Rows whose prediction changed"))),
      m_controls(new QWidget), m_waiting(new QWidget), m_chooseButton(buttonFor(choose)) {
    m_banner->setObjectName("comparisonBanner");
    m_verdict->setObjectName("comparisonVerdict");
    m_notes->setObjectName("comparisonNotes");
    m_status->setObjectName("comparisonStatus");
    m_chooseButton->setObjectName("chooseRivalButton");
    m_status->setAlignment(Qt::AlignCenter);
    for (auto* label : {m_verdict, m_notes}) label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_changes->setEmptyState(tr("The two runs give the same answer to every row."));
    m_controls->setLayout(makeControls());
    m_controls->layout()->setContentsMargins({});

    auto* waiting = new QVBoxLayout(m_waiting);
    waiting->addStretch();
    waiting->addWidget(m_status);
    for (auto* button : {m_chooseButton, m_stopButton, m_againButton}) waiting->addWidget(button, 0, Qt::AlignCenter);
    waiting->addStretch();
    auto* top = new QVBoxLayout;
    top->addWidget(m_notes);
    top->addWidget(m_scores);
    top->addLayout(rowOf({m_summary, buttonFor(m_export)}, m_summary));
    m_body = stacked(top, m_changes);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, fontMetrics().height() / 3, 0, 0);
    layout->addWidget(m_controls);
    layout->addWidget(m_banner);
    layout->addWidget(m_body, 1);
    layout->addWidget(m_waiting, 1);

    connect(&m_background, &Background::progressed, this, [this](const Progress& progress) {
        if (m_working) m_status->setText(toQt(progress));
    });
    connect(&m_background, &Background::failed, this, [this](const Problem& problem) {
        m_working = false;
        m_banner->showProblem(problem);
        showState(tr("They were not compared. Above, you can choose other rows or a file."));
    });
    restart();
}

QLayout* ComparisonPanel::makeControls() {
    m_rows->setObjectName("comparedRows");
    m_rows->setAccessibleName(tr("Rows to score them on"));
    m_rows->setToolTip(m_rows->accessibleName());
    m_rows->addItems({tr("On held-out rows"), tr("On validation rows"), tr("On test rows"), tr("On a file…")});
    connect(m_rows, &QComboBox::activated, this, &ComparisonPanel::chooseRows);
    m_export = makeAction(this, {"exportChanges", tr("Export Rows…"), tr("Write every row whose prediction changed")},
                          [this] { exportChanges(); });
    m_stopButton = buttonFor(makeAction(this, {"stopComparing", tr("Stop")}, [this] { stop(); }));
    m_againButton = buttonFor(makeAction(this, {"compareAgain", tr("Try Again")}, [this] { restart(); }));
    auto* row = rowOf({m_verdict, m_rows}, m_verdict);
    row->setAlignment(m_rows, Qt::AlignTop);
    return row;
}

void ComparisonPanel::present(std::vector<Side> sides) {
    if (sides == m_sides) return;
    // A file that suited other runs may not suit these.
    if (!std::ranges::equal(sides, m_sides, {}, &Side::run, &Side::run)) m_choice = RowChoice::HeldOut;
    m_sides = std::move(sides);
    restart();
}

void ComparisonPanel::setColours(std::map<std::filesystem::path, int> colours) {
    if (std::exchange(m_colours, std::move(colours)) != m_colours && m_result) showScores();
}

void ComparisonPanel::chooseRows() {
    const auto choice = static_cast<RowChoice>(m_rows->currentIndex());
    if (choice == RowChoice::File) {
        const auto file = askForData(this, tr("Choose a Labelled File to Score Both On"));
        if (file.empty()) {
            m_rows->setCurrentIndex(static_cast<int>(m_choice));
            return;
        }
        m_file = file;
    }
    m_choice = choice;
    restart();
}

void ComparisonPanel::restart() {
    m_background.cancel();
    m_started = m_working = false;
    m_rows->setCurrentIndex(static_cast<int>(m_choice));
    m_banner->showWarnings({});
    m_verdict->clear();
    m_notes->clear();
    m_changes->setRows({}, {});
    m_result.reset();
    const auto unsaved = std::ranges::find(m_sides, "", &Side::checkpoint);
    showState(m_sides.size() != 2 ? tr("Select two runs to see which is better, and whether chance could explain it.")
              : unsaved != m_sides.end() ? tr("%1 has no checkpoint to score.").arg(toQt(unsaved->name))
                                         : QString());
    startIfWanted();
}

void ComparisonPanel::startIfWanted() {
    if (m_started || !isVisible() || m_sides.size() != 2 || std::ranges::count(m_sides, "", &Side::checkpoint) > 0)
        return;
    m_started = m_working = true;
    ComparisonRequest request{.models = {m_sides[0].run, m_sides[1].run}, .names = {m_sides[0].name, m_sides[1].name}};
    if (m_choice == RowChoice::File) request.data = m_file;
    if (m_choice == RowChoice::Validation) request.split = Split::Validation;
    if (m_choice == RowChoice::Test) request.split = Split::Test;
    showState(tr("Loading the two models…"));
    m_background.run([request](const Watcher& watcher) { return compareModels(request, watcher); },
                     [this](PairedComparison& result) {
                         m_working = false;
                         m_result = std::make_shared<const PairedComparison>(std::move(result));
                         showResult();
                     });
}

void ComparisonPanel::stop() {
    m_background.cancel();
    m_working = false;
    showState(tr("Stopped."));
}

void ComparisonPanel::showState(const QString& status) {
    m_status->setText(status);
    m_controls->setVisible(m_sides.size() == 2);
    m_body->setVisible(m_result != nullptr);
    m_waiting->setVisible(!m_result);
    m_chooseButton->setVisible(m_sides.size() == 1);
    m_stopButton->setVisible(m_working);
    m_againButton->setVisible(m_started && !m_working);
    m_export->setEnabled(m_result && !m_result->changed.empty());
}

void ComparisonPanel::showResult() {
    m_banner->showWarnings(toQt(m_result->warnings));
    m_verdict->setText(toQt(verdictOf(*m_result)));
    m_notes->setText(toQt(join(notesOn(*m_result), " ")));
    auto summary = toQt(changesSummary(*m_result));
    if (m_result->changed.size() > mostChangesShown)
        summary += ' ' + tr("These are the %L1 that matter most; the export has all.").arg(mostChangesShown);
    m_summary->setText(summary);
    showState({});
    showScores();
    showChanges();
}

void ComparisonPanel::showScores() {
    const auto scoreColumn = [&](const Side& side, double ScoreDifference::* value) {
        const int colour = m_colours.contains(side.run) ? m_colours.at(side.run) : -1;
        return TableOf<ScoreDifference>::Column{toQt(side.name), [value, colour](const ScoreDifference& score) {
                                                    auto cell = numberCell(score.*value);
                                                    cell.numeric = false;  // so that it stays beside its swatch
                                                    cell.colour = colour;
                                                    return cell;
                                                }};
    };
    m_scores->setRows(m_result->scores,
                      {{tr("Metric"), [](const ScoreDifference& score) { return textCell(score.metric); }},
                       scoreColumn(m_sides[0], &ScoreDifference::first),
                       scoreColumn(m_sides[1], &ScoreDifference::second),
                       {tr("Difference"),
                        [](const ScoreDifference& score) {
                            return Cell{toQt(formatDifference(score.difference())), score.difference()};
                        }},
                       {tr("95% interval"), [](const ScoreDifference& score) {
                            return Cell{toQt(formatInterval(score.interval)), score.interval.low};
                        }}});
    m_scores->setWideColumn(4);
    m_scores->setFixedHeight(m_scores->horizontalHeader()->sizeHint().height() + m_scores->verticalHeader()->length() +
                             2 * m_scores->frameWidth());
}

void ComparisonPanel::showChanges() {
    std::vector<const ChangedRow*> rows;
    rows.reserve(std::min(mostChangesShown, m_result->changed.size()));
    for (const auto& row : m_result->changed | std::views::take(mostChangesShown)) rows.push_back(&row);
    const auto textColumn = [](const QString& title, std::string ChangedRow::* text) {
        return TableOf<const ChangedRow*>::Column{title,
                                                  [text](const ChangedRow* row) { return textCell(row->*text); }};
    };
    m_changes->setRows(std::move(rows), {textColumn(tr("Text"), &ChangedRow::text),
                                         textColumn(tr("True"), &ChangedRow::truth),
                                         textColumn(toQt(m_sides[0].name), &ChangedRow::first),
                                         textColumn(toQt(m_sides[1].name), &ChangedRow::second),
                                         {tr("Outcome"), [](const ChangedRow* row) { return outcomeCell(*row); }},
                                         {tr("Line"), [](const ChangedRow* row) { return countCell(row->line); }}});
}

void ComparisonPanel::exportChanges() {
    const auto result = m_result;  // the runs may change while the dialog is open
    const auto file =
        m_exporter.askWhereToWrite(this, tr("Export the Changed Rows"), "changed-rows.csv", tableFileFilters());
    if (file.empty()) return;
    m_exporter.write(file, [&] {
        return [file, result](const Watcher&) {
            checkKeepsData(result->file, file);
            writeChangedRows(file, *result);
            return Strings();
        };
    });
}

void ComparisonPanel::showEvent(QShowEvent* /*event*/) { startIfWanted(); }

}

#include "ui/pages/data/map_panel.h"

#include "core/curation/row_export.h"
#include "core/models/model_source.h"
#include "core/tasks/choice.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/data/job_prompt.h"
#include "ui/services/data_session.h"

#include <QStackedWidget>

namespace trainyard::ui {

MapPanel::MapPanel(DataSession& session)
    : m_session(session), m_stack(new QStackedWidget), m_prompt(new JobPrompt("map")), m_plot(new MapPlot),
      m_caption(wrapping(makeLabel({}, Tone::Muted))),
      m_draw(makeAction(this,
                        {"drawMap", tr("Draw the Map"), tr("Lay the rows out by what the base model makes of them"),
                         Qt::CTRL | Qt::Key_M},
                        [this] { draw(Stage::Drawing); })),
      m_stop(
          makeAction(this, {.name = "stopMap", .text = tr("Stop"), .icon = "stop"}, [this] { stop(Stage::Waiting); })) {
    m_caption->setObjectName("mapCaption");
    m_stack->addWidget(m_prompt);
    m_stack->addWidget(m_plot);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_stack, 1);
    layout->addWidget(m_caption);

    m_plot->setDescriber([this](std::size_t point) { return describePoint(point); });
    connect(m_plot, &MapPlot::pointPicked, this, [this](std::size_t point) { emit rowPicked(m_pointRows.at(point)); });
    connect(m_plot, &MapPlot::regionPicked, this, [this](std::vector<std::size_t> points) {
        for (auto& point : points) point = m_pointRows.at(point);
        emit regionPicked(points);
    });
    connect(m_plot, &MapPlot::regionCleared, this, &MapPanel::regionCleared);
    connect(&m_drawing, &Background::progressed, this,
            [this](const Progress& progress) { m_prompt->showProgress(progress, m_stop); });
    connect(&m_drawing, &Background::failed, this, [this](const Problem& problem) {
        stop(Stage::Waiting);
        m_prompt->showProblem(problem, m_draw);
    });
    present(nullptr);
}

void MapPanel::present(std::shared_ptr<const FoundRows> found) {
    m_found = std::move(found);
    if (!m_found) stop(Stage::Undecided);
    if (m_stage == Stage::Undecided) drawIfQuick();
    if (m_stage == Stage::Drawn) colour();
}

void MapPanel::stop(Stage stage) {
    m_drawing.cancel();
    m_colouring.cancel();
    m_stage = stage;
    m_map = nullptr;
    m_colouredFor = nullptr;
    m_pointRows.clear();
    m_plot->present({});
    m_plot->showAll();
    m_plot->clearRegion();
    m_stack->setCurrentWidget(m_prompt);
    m_caption->hide();
    showOffer();
}

void MapPanel::showOffer() {
    m_draw->setEnabled(m_found != nullptr);
    if (!m_found) {
        m_prompt->showOffer({}, nullptr);
        return;
    }
    auto text = tr("A map puts rows with like texts together, so that a wrong label shows among other colours. "
                   "The base model has to read the rows for it.");
    if (std::cmp_greater(m_found->list->size(), mostMappedRows))
        text += ' ' + tr("It takes a sample of %L1.").arg(mostMappedRows);
    m_prompt->showOffer(text, m_draw);
}

void MapPanel::drawIfQuick() {
    constexpr std::size_t mostRowsUnasked = 5000;
    showOffer();
    if (!m_found || !isVisible()) return;
    m_stage = Stage::Waiting;
    const auto& rows = m_found->list->rows();
    if (rows.size() > mostRowsUnasked || taskNamed(rows.files()->dataset().task).needsDecoder()) return;
    m_drawing.run([base = m_session.config().model.base](const Watcher&) { return needsDownload(base); },
                  [this](bool downloads) {
                      if (!downloads && m_found && isVisible()) draw(Stage::DrawingUnasked);
                  });
}

void MapPanel::draw(Stage stage) {
    if (m_stage == Stage::Drawn) emit regionCleared();
    stop(stage);
    m_draw->setEnabled(false);
    m_embedder = m_session.embedder();
    m_prompt->showProgress({"Drawing the map"}, m_stop);
    m_drawing.run(
        [rows = m_session.rows(), embedder = m_session.embedder(),
         seed = m_session.config().seed](const Watcher& watcher) {
            return std::make_shared<const RowsMap>(rows, mapOfRows(*rows, *embedder, seed, watcher));
        },
        [this](const std::shared_ptr<const RowsMap>& map) {
            m_map = map;
            m_stage = Stage::Drawn;
            m_draw->setEnabled(true);
            colour();
        });
}

void MapPanel::colour() {
    m_colouring.cancel();
    m_colouring.run([map = m_map, found = m_found](const Watcher&) { return colouredMapOf(*map, *found); },
                    [this, found = m_found](const ColouredMap& map) {
                        m_colouredFor = found;
                        m_pointRows = map.rows;
                        m_plot->present(map.picture);
                        m_stack->setCurrentWidget(m_plot);
                        mark(m_marked);
                        showCaption();
                    });
}

void MapPanel::showCaption() {
    const auto& rows = m_colouredFor->list->rows();
    QStringList sentences{tr("Drag to list a region's rows, and scroll to zoom.")};
    if (m_plot->picture().coloursAreScale) sentences << tr("Low scores are blue, and high ones orange.");
    if (m_map->points.size() < m_map->rows->size())
        sentences << tr("This is a sample of %L1 rows.").arg(m_map->points.size());
    else if (rows.size() > m_map->rows->size())
        sentences
            << tr("%1 draws it again, with the added rows.").arg(m_draw->shortcut().toString(QKeySequence::NativeText));
    m_caption->setText(sentences.join(' '));
    m_caption->show();
}

void MapPanel::mark(std::optional<std::size_t> row) {
    m_marked = row;
    const auto point = std::ranges::find(m_pointRows, row);
    m_plot->mark(point == m_pointRows.end() ? std::nullopt : std::optional<std::size_t>(point - m_pointRows.begin()));
}

QString MapPanel::describePoint(std::size_t point) const {
    constexpr qsizetype longest = 400;
    QStringList cells;
    const auto& list = *m_colouredFor->list;
    for (const auto& column : list.columns())
        if (column.kind == RowColumn::Kind::Text || column.kind == RowColumn::Kind::Answer)
            cells << toQt(list.shownCell(m_pointRows.at(point), column)).left(longest);
    return cells.join('\n');
}

void MapPanel::showEvent(QShowEvent* /*event*/) {
    const bool isOfAnotherModel = m_embedder.lock() != m_session.embedder();
    if (isOfAnotherModel && (m_stage == Stage::Drawing || m_stage == Stage::Drawn)) {
        stop(Stage::Undecided);
        emit regionCleared();
    }
    if (m_stage == Stage::Undecided) drawIfQuick();
}

// Nobody asked for it, so it must not slow what the user has turned to. The vectors so far are kept.
void MapPanel::hideEvent(QHideEvent* /*event*/) {
    if (m_stage == Stage::DrawingUnasked) stop(Stage::Undecided);
}

}

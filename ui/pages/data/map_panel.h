#pragma once

#include "ui/pages/data/map_picture.h"
#include "ui/services/background.h"

class QLabel;
class QStackedWidget;

namespace trainyard::ui {

class DataSession;
class JobPrompt;

// The map beside the table of rows. It draws itself where that is quick, and otherwise waits to be asked.
class MapPanel : public QWidget {
    Q_OBJECT

public:
    explicit MapPanel(DataSession& session);

    // Null while there are no rows, which also drops the map.
    void present(std::shared_ptr<const FoundRows> found);
    void mark(std::optional<std::size_t> row);
    void clearRegion() { m_plot->clearRegion(); }

signals:
    void rowPicked(std::size_t row);
    void regionPicked(const std::vector<std::size_t>& rows);
    void regionCleared();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    enum class Stage { Undecided, Waiting, DrawingUnasked, Drawing, Drawn };

    void drawIfQuick();
    void draw(Stage stage);
    void stop(Stage stage);
    void showOffer();
    void colour();
    void showCaption();
    QString describePoint(std::size_t point) const;

    DataSession& m_session;
    QStackedWidget* m_stack;
    JobPrompt* m_prompt;
    MapPlot* m_plot;
    QLabel* m_caption;
    QAction* m_draw;
    QAction* m_stop;
    Stage m_stage = Stage::Undecided;
    std::weak_ptr<RowEmbedder> m_embedder;  // that it is drawn with
    std::shared_ptr<const RowsMap> m_map;
    std::shared_ptr<const FoundRows> m_found;
    std::shared_ptr<const FoundRows> m_colouredFor;
    std::vector<std::size_t> m_pointRows;  // as m_colouredFor numbers them
    std::optional<std::size_t> m_marked;
    Background m_drawing;
    Background m_colouring;
};

}

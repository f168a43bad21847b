#pragma once

#include "core/curves/chart.h"

#include <QWidget>

namespace trainyard::ui {

// Says what the colours and marks of some charts mean, in as many rows as that takes.
class Legend : public QWidget {
    Q_OBJECT

public:
    Legend();

    void describe(const std::vector<Chart>& charts);
    void paintTo(QPainter& painter) const;
    bool hasHeightForWidth() const override { return true; }
    int heightForWidth(int width) const override;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    enum class Mark { Swatch, Line, DottedLine, Diamond, FilledDiamond };
    struct Entry {
        QString text;
        Mark mark = Mark::Swatch;
        int colour = -1;  // that of the text, if negative

        bool operator==(const Entry&) const = default;
    };

    QList<QRect> places(int width) const;

    QList<Entry> m_entries;
};

}

#pragma once

#include "core/data/profile.h"
#include "ui/plots/plot.h"

namespace trainyard::ui {

// How many rows have each length in tokens, with those that will be cut set apart.
class LengthPlot : public Plot {
    Q_OBJECT

public:
    LengthPlot();

    void present(std::shared_ptr<const TokenLengths> lengths, std::int64_t maxLength);
    const QString& caption() const { return m_caption; }

protected:
    bool fill() override;
    void paintOver(QPainter& painter) const override;

private:
    std::shared_ptr<const TokenLengths> m_lengths;
    std::int64_t m_maxLength = 0;
    QString m_caption;
};

}

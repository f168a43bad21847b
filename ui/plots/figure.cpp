#include "ui/plots/figure.h"

#include "core/base/error.h"
#include "core/base/processes.h"
#include "ui/common/qt_folders.h"
#include "ui/common/theme.h"
#include "ui/plots/legend.h"
#include "ui/plots/score_plot.h"

#include <QApplication>
#include <QBuffer>
#include <QPdfWriter>
#include <qcustomplot.h>

namespace trainyard::ui {
namespace {

constexpr QSize plotSize(640, 360);
constexpr int margin = 12;
constexpr int pixelRatio = 2;
constexpr int dotsPerInch = 96;

using Plots = std::vector<std::unique_ptr<Plot>>;

std::string encoded(QSize size, FigureFormat format, const std::function<void(QCPPainter&)>& paint) {
    QBuffer bytes;
    bytes.open(QIODevice::WriteOnly);
    if (format == FigureFormat::Pdf) {
        QPdfWriter pdf(&bytes);
        pdf.setResolution(dotsPerInch);
        pdf.setPageSize(QPageSize(QSizeF(size) / dotsPerInch, QPageSize::Inch, {}, QPageSize::ExactMatch));
        pdf.setPageMargins({});
        QCPPainter painter(&pdf);
        painter.setMode(QCPPainter::pmVectorized);
        paint(painter);
    } else {
        QImage image(size * pixelRatio, QImage::Format_RGB32);
        image.setDevicePixelRatio(pixelRatio);
        image.fill(Qt::white);
        QCPPainter painter(&image);
        paint(painter);
        painter.end();
        image.save(&bytes, "PNG");
    }
    return bytes.data().toStdString();
}

std::string figureOf(const Plots& plots, Legend* legend, FigureFormat format) {
    const int count = static_cast<int>(plots.size());
    const int columns = count > 1 ? 2 : 1;
    const int width = columns * plotSize.width();
    const int top = legend ? legend->heightForWidth(width - 2 * margin) + margin : 0;
    return encoded({width, top + std::max(1, (count + 1) / 2) * plotSize.height()}, format, [&](QCPPainter& painter) {
        const auto place = [&](QWidget& widget, const QRect& rect, const auto& paint) {
            widget.setPalette(lightPalette());
            widget.resize(rect.size());
            painter.save();
            painter.translate(rect.topLeft());
            paint();
            painter.restore();
        };
        if (legend) place(*legend, {margin, margin, width - 2 * margin, top}, [&] { legend->paintTo(painter); });
        for (int i = 0; i < count; ++i)
            place(*plots[i], {QPoint(i % columns * plotSize.width(), top + i / columns * plotSize.height()), plotSize},
                  [&] { plots[i]->paintTo(painter); });
    });
}

}

bool isCsv(const std::filesystem::path& file) { return lowerAscii(file.extension().string()) == ".csv"; }

FigureFormat figureFormatOf(const std::filesystem::path& file) {
    const auto extension = lowerAscii(file.extension().string());
    if (extension == ".png") return FigureFormat::Png;
    if (extension == ".pdf") return FigureFormat::Pdf;
    throw InputError({.file = file,
                      .cause = "Plots cannot be written in this format",
                      .remedy = "Name a .png or .pdf file, or for the values of curves a .csv"});
}

CurveView wholeView(const std::vector<PlottedRun>& runs, CurveView view) {
    double end = 0;
    for (const auto& run : runs) end = std::max(end, run.history->end(view.axis));
    view.from = 0;
    view.to = end > 0 ? end * 1.015 : 1;
    return view;
}

std::string curvesFigure(const std::vector<Chart>& charts, const CurveView& view, FigureFormat format) {
    Plots plots;
    for (const auto& chart : charts) {
        auto plot = std::make_unique<CurvePlot>();
        plot->present(chart, view);
        plots.push_back(std::move(plot));
    }
    Legend legend;
    legend.describe(charts);
    return figureOf(plots, &legend, format);
}

std::string scoresFigure(const std::vector<ScoreChart>& charts, FigureFormat format) {
    Plots plots;
    for (const auto& chart : charts) {
        auto plot = std::make_unique<ScorePlot>();
        plot->present(chart);
        plots.push_back(std::move(plot));
    }
    return figureOf(plots, nullptr, format);
}

std::string withoutDisplay(const std::function<std::string()>& figure) {
    auto name = programFile().string();  // Qt finds qt.conf from this path
    auto* arguments = name.data();
    int count = 1;
    qputenv("LC_ALL", "C.UTF-8");
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qunsetenv("QT_QPA_PLATFORMTHEME");  // GTK's would want a display
    leadQtToItsFolders();
    const QApplication application(count, &arguments);
    return figure();
}

}

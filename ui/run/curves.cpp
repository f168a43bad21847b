#include "ui/run/curves.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFontDatabase>
#include <QGridLayout>
#include <QPlainTextEdit>
#include <QScrollBar>

namespace trainyard::ui {
namespace {

using Stroke = CurvePlot::Stroke;

QLayout* titled(const QString& title, QWidget* body, QWidget* control = nullptr) {
    auto* header = new QHBoxLayout;
    header->addWidget(makeLabel(title, Tone::Heading), 1);
    if (control) header->addWidget(control);
    header->addStrut(QComboBox().sizeHint().height());  // so that all four line up, with or without a control
    auto* layout = new QVBoxLayout;
    layout->setSpacing(2);
    layout->addLayout(header);
    layout->addWidget(body, 1);
    body->setAccessibleName(title);
    return layout;
}

}

Curves::Curves()
    : m_loss(new CurvePlot(tr("The loss appears with the first step"))),
      m_metrics(new CurvePlot(tr("Scores appear with the first evaluation"))),
      m_rate(new CurvePlot(tr("The schedule appears as it is followed"))), m_metricChoice(new QComboBox),
      m_log(new QPlainTextEdit) {
    m_loss->setObjectName("lossPlot");
    m_metrics->setObjectName("metricsPlot");
    m_rate->setObjectName("ratePlot");
    for (auto* source : plots())
        for (auto* target : plots()) connect(source, &CurvePlot::zoomed, target, &CurvePlot::zoomTo);

    auto* logarithmic = new QCheckBox(tr("Log scale"));
    connect(logarithmic, &QCheckBox::toggled, m_loss, &CurvePlot::setLogarithmic);
    m_metricChoice->setAccessibleName(tr("Metric to plot"));
    m_metricChoice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    connect(m_metricChoice, &QComboBox::activated, this, &Curves::replotMetrics);
    m_log->setObjectName("log");
    m_log->setReadOnly(true);
    m_log->setFrameShape(QFrame::NoFrame);
    auto logFont = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    logFont.setPointSizeF(font().pointSizeF() * 0.85);
    m_log->setFont(logFont);
    m_log->setMaximumBlockCount(10'000);  // train.log has it all
    m_log->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->addLayout(titled(tr("Loss"), m_loss, logarithmic), 0, 0);
    grid->addLayout(titled(tr("Metrics"), m_metrics, m_metricChoice), 0, 1);
    grid->addLayout(titled(tr("Learning rate"), m_rate), 1, 0);
    grid->addLayout(titled(tr("Log"), m_log), 1, 1);
    for (const int i : {0, 1}) {
        grid->setColumnStretch(i, 1);
        grid->setRowStretch(i, 3 - i);
    }
    clear();
}

void Curves::clear() {
    for (auto* plot : plots()) {
        plot->clear();
        plot->zoomTo(0, 0);
    }
    m_metricChoice->clear();
    m_metricChoice->addItem(tr("Main scores"));
    m_log->clear();
    m_evaluations.clear();
    m_totalSteps = 0;
    m_smoothedLoss = m_smoothedWeight = 0;
}

void Curves::take(const std::vector<Event>& events) {
    auto* scroll = m_log->verticalScrollBar();
    const bool followsLog = scroll->value() == scroll->maximum();
    for (const auto& event : events) {
        if (const auto* step = std::get_if<StepEvent>(&event)) takeStep(*step);
        if (const auto* evaluation = std::get_if<EvalEvent>(&event); evaluation && !evaluation->isTest)
            takeEvaluation(*evaluation);
        if (const auto* status = std::get_if<StatusEvent>(&event))
            m_totalSteps = std::max(m_totalSteps, status->totalSteps);
        if (const auto* message = std::get_if<MessageEvent>(&event))
            m_log->appendPlainText((message->isWarning ? tr("Warning: ") : "") + toQt(message->text));
    }
    if (followsLog) scroll->setValue(scroll->maximum());
    for (auto* plot : plots()) {
        plot->setLastStep(static_cast<double>(m_totalSteps));
        plot->redraw();
    }
}

void Curves::takeStep(const StepEvent& step) {
    m_totalSteps = std::max(m_totalSteps, step.step);
    const auto x = static_cast<double>(step.step);
    const double keep = 1 - 1 / std::clamp(static_cast<double>(m_totalSteps) / 60, 1.0, 100.0);
    if (std::isfinite(step.loss)) {
        m_smoothedLoss = keep * m_smoothedLoss + step.loss;
        m_smoothedWeight = keep * m_smoothedWeight + 1;
    }
    m_loss->add(tr("each step"), {0, Stroke::Faint}, x, step.loss);
    m_loss->add(tr("training, smoothed"), {0, Stroke::Line}, x, m_smoothedLoss / m_smoothedWeight);
    m_rate->add(tr("learning rate"), {2, Stroke::Line}, x, step.learningRate);
}

void Curves::takeEvaluation(const EvalEvent& evaluation) {
    if (const auto loss = valueOf(evaluation.metrics, "valid_loss"))
        m_loss->add(tr("validation"), {1, Stroke::Marked}, static_cast<double>(evaluation.step), *loss);
    for (const auto& [name, value] : evaluation.metrics) {
        const auto metric = toQt(name.starts_with("valid_") ? name.substr(6) : name);
        if (m_metricChoice->findText(metric) < 0) m_metricChoice->addItem(metric);
    }
    plotMetrics(m_evaluations.emplace_back(evaluation));
}

void Curves::plotMetrics(const EvalEvent& evaluation) {
    const auto plot = [&](const std::string& name, CurvePlot::Look look) {
        if (const auto value = valueOf(evaluation.metrics, name))
            m_metrics->add(toQt(name), look, static_cast<double>(evaluation.step), *value);
    };
    if (m_metricChoice->currentIndex() > 0) {
        const auto metric = m_metricChoice->currentText().toStdString();
        plot(metric, {0, Stroke::Dashed});
        plot("valid_" + metric, {1, Stroke::Marked});
        return;
    }
    // With several labels a row nearly every cell is right, so accuracy says little.
    const std::string split = valueOf(evaluation.metrics, "valid_loss") ? "valid_" : "";
    plot(split + (valueOf(evaluation.metrics, split + "f1_samples") ? "f1_micro" : "accuracy"), {1, Stroke::Marked});
    plot(split + "f1_macro", {2, Stroke::Marked});
    plot(split + "auc", {3, Stroke::Marked});
}

void Curves::replotMetrics() {
    m_metrics->clear();
    for (const auto& evaluation : m_evaluations) plotMetrics(evaluation);
    m_metrics->redraw();
}

}

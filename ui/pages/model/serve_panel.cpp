#include "ui/pages/model/serve_panel.h"

#include "core/predict/quantized_score.h"
#include "ui/common/copyable_line.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QCheckBox>
#include <QPushButton>
#include <QSettings>
#include <QSpinBox>

namespace trainyard::ui {
namespace {

constexpr const char* servePortKey = "servePort";

// Gives `announce` one JSON object once it listens.
void loadAndServe(const ServePanel::Model& wanted, int port, bool int8, serve::ServerCounts& counts,
                  const Background::TextTaker& announce, const Watcher& watcher) {
    auto assignments = wanted.assignments;
    if (int8) assignments.emplace_back("train.precision=int8");
    LoadedModel model(wanted.folder, assignments, watcher);
    if (wanted.leastConfidence) model.setLeastConfidence(*wanted.leastConfidence);
    Strings notes;
    if (const auto score = int8 ? scoreInt8(model, quickInt8Request(model), notes, watcher) : std::nullopt)
        notes.insert(notes.begin(), score->text());
    const auto onReady = [&](const serve::ServerInfo& info) {
        announce(jsonText({{"name", info.name}, {"url", info.url}, {"curl", info.curl}, {"notes", notes}}));
    };
    // Quitting waits for this, so it is shorter than on the command line.
    const serve::Limits limits{.finishingTime = std::chrono::seconds(10)};
    serve::serveModel(model, {.port = port, .limits = limits}, onReady, counts, watcher.stop);
}

}

ServePanel::ServePanel(std::function<Model()> current)
    : m_current(std::move(current)), m_port(new QSpinBox), m_int8(new QCheckBox(tr("In int8"))),
      m_button(new QPushButton), m_status(wrapping(makeLabel())), m_detail(wrapping(makeLabel({}, Tone::Muted))),
      m_curl(new CopyableLine("curl")) {
    setObjectName("servePanel");
    setFrameShape(QFrame::StyledPanel);
    m_port->setObjectName("servePort");
    m_port->setRange(0, 65'535);
    m_port->setSpecialValueText(tr("Any"));
    m_port->setValue(QSettings().value(servePortKey, serve::defaultPort).toInt());
    auto* portLabel = makeLabel(tr("Port"));
    m_port->setAccessibleName(portLabel->text());
    m_int8->setObjectName("serveInt8");
    m_int8->setToolTip(
        plainToolTip(tr("Faster, and a little less exact. The validation score is shown before and after")));
    m_button->setObjectName("toggleServer");
    m_status->setObjectName("serveStatus");
    m_detail->setObjectName("serveDetail");
    for (auto* label : {m_status, m_detail}) label->setTextInteractionFlags(Qt::TextSelectableByMouse);

    auto* layout = new QVBoxLayout(this);
    layout->addLayout(rowOf({m_status, portLabel, m_port, m_int8, m_button}, m_status));
    layout->addWidget(m_curl);
    layout->addWidget(m_detail);

    connect(m_button, &QPushButton::clicked, this, [this] { isServing() ? stop() : start(); });
    connect(&m_countTimer, &QTimer::timeout, this, &ServePanel::showCounts);
    connect(&m_background, &Background::progressed, this, [this](const Progress& progress) {
        if (m_state == State::Starting) m_status->setText(toQt(progress));
    });
    connect(&m_background, &Background::failed, this,
            [this](const Problem& problem) { showStopped(toQt(problem), true); });
    m_status->setText(
        tr("Let programs on this machine use the model over HTTP. Any threshold or least confidence below applies."));
    m_curl->hide();
    m_detail->hide();
    m_button->setText(tr("Start"));
}

ServePanel::~ServePanel() { m_stop.request_stop(); }

void ServePanel::start() {
    m_served = m_current();
    QSettings().setValue(servePortKey, m_port->value());
    m_stop = {};
    m_counts = std::make_shared<serve::ServerCounts>();
    m_status->setForegroundRole(QPalette::WindowText);
    m_status->setText(tr("Loading the model…"));
    setState(State::Starting);
    const auto announce = m_background.relay([this](const std::string& text) {
        const auto news = Json::parse(text);
        const auto textOf = [&](const char* key) { return toQt(news[key].get<std::string>()); };
        showStarted(textOf("name"), textOf("url"), textOf("curl"), toQt(news["notes"].get<Strings>()));
    });
    m_background.run(
        [model = m_served, port = m_port->value(), int8 = m_int8->isChecked(), counts = m_counts, announce,
         stop = m_stop.get_token()](const Watcher& watcher) {
            try {
                loadAndServe(model, port, int8, *counts, announce, {.stop = stop, .onProgress = watcher.onProgress});
            } catch (const Stopped&) {
                return;  // before it listened
            }
        },
        [this] {
            showStopped(tr("The server has stopped. Requests answered: %L1.").arg(m_counts->answered.load()), false);
        });
}

void ServePanel::stop() {
    m_stop.request_stop();
    m_status->setText(tr("Finishing the requests that are under way…"));
    setState(State::Stopping);
}

void ServePanel::showStarted(const QString& name, const QString& url, const QString& curl, const QStringList& notes) {
    if (m_state != State::Starting) return;
    m_headline = tr("Serving %1 at %2").arg(name, url);
    m_notes = notes;
    m_curl->setCommand(curl);
    setState(State::Serving);
    showCounts();
}

void ServePanel::showStopped(const QString& text, bool isError) {
    m_status->setForegroundRole(isError ? QPalette::BrightText : QPalette::WindowText);
    m_status->setText(text);
    setState(State::Stopped);
}

void ServePanel::setState(State state) {
    m_state = state;
    state == State::Serving ? m_countTimer.start(500) : m_countTimer.stop();
    refresh();
    emit servingChanged();
}

void ServePanel::refresh() {
    const auto current = m_current();
    auto notes = m_notes;
    if (current != m_served)
        notes << tr("The page now has another model or threshold. To serve that, stop and start again.");
    m_detail->setText(notes.join('\n'));
    m_detail->setVisible(m_state == State::Serving && !notes.isEmpty());
    m_curl->setVisible(m_state == State::Serving);
    m_port->setEnabled(!isServing());
    m_int8->setEnabled(!isServing());
    m_button->setText(isServing() ? tr("Stop") : tr("Start"));
    m_button->setEnabled(isServing() ? m_state != State::Stopping : !current.folder.empty());
}

void ServePanel::showCounts() {
    QStringList facts{m_headline, tr("%L1 answered").arg(m_counts->answered.load())};
    if (const auto refused = m_counts->refused.load(); refused > 0) facts << tr("%L1 refused").arg(refused);
    if (const auto failed = m_counts->failed.load(); failed > 0) facts << tr("%L1 failed").arg(failed);
    m_status->setText(dotted(facts));
}

}

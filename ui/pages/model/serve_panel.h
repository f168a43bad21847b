#pragma once

#include "core/serve/server.h"
#include "ui/services/background.h"

#include <QFrame>
#include <QTimer>

class QCheckBox;
class QLabel;
class QPushButton;
class QSpinBox;

namespace trainyard::ui {

class CopyableLine;

// Starts and stops a server for programs on this machine. The server has its own copy of the model, so the page can
// go on to another.
class ServePanel final : public QFrame {
    Q_OBJECT

public:
    struct Model {
        std::filesystem::path folder;  // empty if none is loaded
        Strings assignments;
        std::optional<double> leastConfidence;

        bool operator==(const Model&) const = default;
    };

    // `current` is asked when the user starts the server.
    explicit ServePanel(std::function<Model()> current);
    ~ServePanel() override;

    // From the click on Start until the last request has been answered.
    bool isServing() const { return m_state != State::Stopped; }
    // Call it when `current` would give another answer.
    void refresh();

signals:
    void servingChanged();

private:
    enum class State { Stopped, Starting, Serving, Stopping };

    void start();
    void stop();
    void showStarted(const QString& name, const QString& url, const QString& curl, const QStringList& notes);
    void showStopped(const QString& text, bool isError);
    void setState(State state);
    void showCounts();

    std::function<Model()> m_current;
    State m_state = State::Stopped;
    Model m_served;
    QString m_headline;
    QStringList m_notes;  // what int8 costs, and any warnings
    QSpinBox* m_port;
    QCheckBox* m_int8;
    QPushButton* m_button;
    QLabel* m_status;
    QLabel* m_detail;
    CopyableLine* m_curl;
    QTimer m_countTimer;
    std::shared_ptr<serve::ServerCounts> m_counts;
    // Not the background's own, which would drop the news that the server has ended.
    std::stop_source m_stop;
    Background m_background;
};

}

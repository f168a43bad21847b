#pragma once

#include "ui/config/config_document.h"
#include "ui/services/background.h"

#include <QTimer>

class QWidget;

namespace trainyard::ui {

// Saves a document when asked, and keeps a draft of its unsaved edits in case of a crash.
class ConfigSaver : public QObject {
    Q_OBJECT

public:
    ConfigSaver(QWidget& dialogParent, ConfigDocument& document);
    ~ConfigSaver() override;

    void save(bool underNewName, const std::function<void()>& then = {});
    // True if the document may be replaced now. If the user wants it saved first, `retry` is called once it is.
    bool leave(const std::function<void()>& retry);

signals:
    void failed(const trainyard::Problem& problem);

private:
    void updateDraft();

    QWidget& m_dialogParent;
    ConfigDocument& m_document;
    QTimer m_draftTimer;
    Background m_background;
};

}

#pragma once

#include "ui/common/background.h"
#include "ui/config/config_document.h"

#include <QTimer>

class QWidget;

namespace trainyard::ui {

// Sees that a document's edits are not lost: it saves them when asked, and keeps a draft of them meanwhile.
class ConfigKeeper : public QObject {
    Q_OBJECT

public:
    ConfigKeeper(QWidget& dialogParent, ConfigDocument& document);
    ~ConfigKeeper() override;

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

#pragma once

#include "core/base/error.h"

#include <QObject>

namespace trainyard::ui {

// Carries errors, warnings and notices to the window's banner.
class Notifier : public QObject {
    Q_OBJECT

signals:
    void failed(const trainyard::Problem& problem);
    void warned(const QString& text);
    void noticed(const QString& text);
};

}

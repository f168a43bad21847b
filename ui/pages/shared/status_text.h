#pragma once

#include "core/store/run_info.h"

#include <QObject>
#include <QStringList>

namespace trainyard::ui {

inline QString statusText(RunStatus status) {
    return QStringList{QObject::tr("Training"), QObject::tr("Finished"), QObject::tr("Stopped"), QObject::tr("Failed"),
                       QObject::tr("Interrupted")}
        .at(static_cast<int>(status));
}

}

#pragma once

#include <QStringList>

// The configurations and runs that the user has had open, newest first. They outlast the window.
namespace trainyard::ui {

QStringList recentWork();
void rememberWork(const QString& path);

}

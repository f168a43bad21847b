#pragma once

#include <QStringList>

#include <filesystem>

// The configurations and runs that the user has had open, newest first. They outlast the window.
namespace trainyard::ui {

QStringList recentWork();
void rememberWork(const QString& path);
// Where runs go unless their configuration has a folder of its own.
std::filesystem::path usualWorkspace();
void setUsualWorkspace(const std::filesystem::path& folder);

}

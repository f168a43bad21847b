#include "ui/common/qt_folders.h"

#include "core/base/path_text.h"
#include "core/base/processes.h"

#include <QResource>
#include <QSettings>
#include <QtPlugin>

namespace trainyard::ui {
namespace {

namespace fs = std::filesystem;

// Qt resolves any other name for a plugin to its real path. So we load them, and hand them over as if linked in.
void registerPlugins(const fs::path& folder) {
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
        if (entry.path().extension() != ".so") continue;
        qRegisterStaticPluginFunction(
            {reinterpret_cast<QtPluginInstanceFunction>(libraryFunction(entry, "qt_plugin_instance")),
             reinterpret_cast<QtPluginMetaDataFunction>(libraryFunction(entry, "qt_plugin_query_metadata_v2"))});
    }
}

}

void leadQtToItsFolders() {
    std::error_code ignored;
    const auto bundledPlugins = programFile().parent_path() / "../plugins";
    if (!isUtf8(bundledPlugins.string()) && fs::is_directory(bundledPlugins, ignored)) {
        // Without a prefix that it is told, Qt would search for its own, and never stop.
        QResource::registerResource(":/qt_conf.rcc");
        registerPlugins(bundledPlugins);
    }
    if (const auto settings = userConfigFolder(); !isUtf8(settings.string())) {
        fs::create_directories(settings, ignored);
        QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, asciiAliasOf(settings).c_str());
    }
}

}

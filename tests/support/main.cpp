#include "tests/support/suite.h"
#include "ui/application.h"

#include <QApplication>
#include <QTemporaryDir>

#include <iostream>

namespace trainyard::tests {
namespace {

auto& suites() {
    static std::map<std::string, std::function<std::unique_ptr<QObject>()>> all;
    return all;
}

}

bool registerSuite(const char* file, std::function<std::unique_ptr<QObject>()> make) {
    return suites().emplace(std::filesystem::path(file).stem().string(), std::move(make)).second;
}

}

// Usage: trainyard_tests SUITE [Qt Test's arguments]
int main(int argc, char** argv) {
    const auto& suites = trainyard::tests::suites();
    const auto suite = suites.find(argc > 1 ? argv[1] : "");
    if (suite == suites.end()) {
        for (const auto& [name, make] : suites) std::cerr << name << '\n';
        return 2;
    }
    // No test needs a display or the network, or touches the user's own files.
    const QTemporaryDir home;
    qputenv("HOME", home.path().toUtf8());
    for (const char* name :
         {"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "HF_HOME", "HF_HUB_CACHE", "HF_TOKEN"})
        qunsetenv(name);
    qputenv("LC_ALL", "C.UTF-8");
    qputenv("HF_HUB_OFFLINE", "1");
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qputenv("RC_PARAMS", "seed=1 max_success=150");

    const QApplication application(argc, argv);
    trainyard::ui::setUpApplication();
    auto arguments = QApplication::arguments();
    arguments.removeAt(1);
    return QTest::qExec(suite->second().get(), arguments);
}

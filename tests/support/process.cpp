#include "tests/support/process.h"

#include "core/base/path_text.h"

#include <QCoreApplication>

namespace trainyard::tests {

constexpr int patience = 300'000;

BatchProcess::BatchProcess(int ranks, const Strings& arguments, const std::function<void()>& inChild) {
    auto environment = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) environment.remove(name);
    setProcessEnvironment(environment);
    if (inChild) setChildProcessModifier(inChild);
    QStringList words{QCoreApplication::applicationDirPath() + "/trainyard", "--batch"};
    if (ranks > 1)
        words = QStringList{"mpirun", "--allow-run-as-root", "--oversubscribe", "-n", QString::number(ranks)} + words;
    for (const auto& argument : arguments) words << QString::fromStdString(pathToText(argument));
    start(words.front(), words.mid(1));
    setReadChannel(StandardError);
}

bool BatchProcess::waitForText(const QString& text) {
    while (!(m_err += readAllStandardError()).contains(text))
        if (!waitForReadyRead(patience)) return false;
    return true;
}

Outcome BatchProcess::finish() {
    waitForFinished(patience);
    const bool exited = state() == NotRunning && exitStatus() == NormalExit;
    return {exited ? exitCode() : -1, readAllStandardOutput(), m_err + readAllStandardError()};
}

}

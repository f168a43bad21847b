#pragma once

#include "core/base/json.h"
#include "core/base/strings.h"

#include <QProcess>

namespace trainyard::tests {

struct Outcome {
    int code = -1;  // stays -1 if it was killed
    QString out;
    QString err;

    Json json() const { return Json::parse(out.toStdString()); }
};

// The real trainyard --batch, with no display. `inChild` runs in the new process before it starts.
class BatchProcess : public QProcess {
public:
    explicit BatchProcess(const Strings& arguments, const std::function<void()>& inChild = {})
        : BatchProcess(1, arguments, inChild) {}
    // Under mpirun, for more than one rank.
    BatchProcess(int ranks, const Strings& arguments, const std::function<void()>& inChild = {});

    // Waits until it has reported this text on stderr, or has ended.
    bool waitForText(const QString& text);
    Outcome finish();

private:
    QString m_err;
};

inline Outcome batch(const Strings& arguments) { return BatchProcess(arguments).finish(); }

}

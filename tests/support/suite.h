#pragma once

#include "core/base/error.h"

#include <QTest>

#include <functional>

namespace trainyard::tests {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool isSanitized = true;
#else
inline constexpr bool isSanitized = false;
#endif

// Lets the test executable run a suite by the name of its file.
bool registerSuite(const char* file, std::function<std::unique_ptr<QObject>()> make);

// The message of the error that `work` throws, or "no error".
template <typename Expected = InputError, typename Work>
QString errorOf(const Work& work) {
    try {
        work();
    } catch (const Expected& error) {
        return error.what();
    }
    return "no error";
}

}

#define TRAINYARD_SUITE(Suite)                                                                                         \
    [[maybe_unused]] static const bool registered##Suite =                                                             \
        trainyard::tests::registerSuite(__FILE__, [] { return std::make_unique<Suite>(); });

#define VERIFY_HAS(text, part)                                                                                         \
    do {                                                                                                               \
        const QString& searched = (text);                                                                              \
        QVERIFY2(searched.contains(part), qPrintable(searched));                                                       \
    } while (false)

#define VERIFY_NEAR(actual, expected, tolerance)                                                                       \
    QVERIFY2(std::fabs((actual) - (expected)) <= (tolerance), qPrintable(QString::number((actual), 'g', 10)))

#include "core/tensor/tensor_data.h"
#include "tests/support/suite.h"

#include <cmath>
#include <limits>
#include <numeric>

namespace trainyard::tests {

class HalfPrecisionTest : public QObject {
    Q_OBJECT

private slots:
    // The expected values follow IEEE 754's definition of binary16.
    void everyFloat16IsReadExactly() {
        std::vector<std::uint16_t> codes(65'536);
        std::iota(codes.begin(), codes.end(), std::uint16_t{0});
        const auto values = toFloats({.shape = {65'536}, .type = ElementType::Float16, .bytes = codes.data()});
        for (const int code : codes) {
            const int exponent = code / 1024 % 32;
            const int fraction = code % 1024;
            const double size = std::fabs(values[code]);
            QCOMPARE(std::signbit(values[code]), code >= 32'768);
            if (exponent == 31)
                QVERIFY(fraction == 0 ? std::isinf(size) : std::isnan(size));
            else if (exponent == 0)
                QVERIFY(size == std::ldexp(fraction / 1024.0, -14));
            else
                QVERIFY(size == std::ldexp(1 + fraction / 1024.0, exponent - 15));
        }
    }

    void bfloat16RoundsToNearestAndTiesToEven() {
        constexpr float gap = 1.0F / 128;  // between 1 and the next bfloat16
        const std::vector<float> given{
            1 + 0.4F * gap, 1 + 0.6F * gap, 1 + 0.5F * gap, -1 - 1.5F * gap, std::numeric_limits<float>::max(), NAN};
        auto rounded = toFloats(toBFloat16(makeTensor({6}, given)));
        QVERIFY(std::isnan(rounded.back()));
        rounded.pop_back();
        QCOMPARE(rounded, (std::vector<float>{1, 1 + gap, 1, -1 - 2 * gap, INFINITY}));
    }
};

TRAINYARD_SUITE(HalfPrecisionTest)

}

#include "half_precision_test.moc"

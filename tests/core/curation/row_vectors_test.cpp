#include "core/curation/neighbours.h"
#include "core/curation/row_map.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/support_tickets.h"

#include <cmath>
#include <numeric>

namespace trainyard::tests {

class RowVectorsTest : public QObject {
    Q_OBJECT

    static Config configFor(const std::string& base) { return {.model = {.base = base}, .train = {.threads = 1}}; }

    static Examples tickets(int count) {
        Examples rows(count);
        for (int row = 0; row < count; ++row) rows[row].text = ticketText(row, 7);
        return rows;
    }

    static double productOf(std::span<const float> first, std::span<const float> second) {
        return std::inner_product(first.begin(), first.end(), second.begin(), 0.0);
    }

private slots:
    void readsEachTextOnceWithARunsModel() {
        const Sandbox sandbox;
        const auto config = configFor(sandbox.train("run", {"train.max_steps=1"}).folder.string());
        RowEmbedder embedder(config);
        const auto vectors =
            embedder.vectorsOf({{.text = "road wheels"}, {.text = "our deck"}, {.text = "road wheels"}});
        QCOMPARE(vectors.rows(), 3);
        QCOMPARE(embedder.textsRead(), 2);
        VERIFY_NEAR(productOf(vectors.of(0), vectors.of(2)), 1, 1e-5);
        QCOMPARE_LT(productOf(vectors.of(0), vectors.of(1)), 0.99);
        QVERIFY(embedder.isFineTuned());

        const Examples more{{.text = "the slow rails wire"}, {.text = "our deck"}};
        VERIFY_NEAR(productOf(embedder.vectorsOf(more).of(1), vectors.of(1)), 1, 1e-5);
        QCOMPARE(embedder.textsRead(), 3);
        VERIFY_NEAR(productOf(RowEmbedder(config).vectorsOf(more).of(1), vectors.of(1)), 1, 1e-5);
    }

    void servesOnlySettingsWithTheSameVectors() {
        auto config = configFor("scratch/tiny");
        const RowEmbedder embedder(config);
        config.seed = 7;
        QVERIFY(embedder.serves(config));
        config.model.base = "team/model";
        QVERIFY(!embedder.serves(config));
    }

    void tellsPairsByBothTexts() {
        RowEmbedder embedder(configFor("scratch/tiny"));
        const Examples pairs{{.text = "lost card", .pair = "lost card"}, {.text = "lost card", .pair = "new loan"}};
        const auto vectors = embedder.vectorsOf(pairs);
        QCOMPARE(vectors.rows(), 2);
        QCOMPARE_LT(productOf(vectors.of(0), vectors.of(1)), 0.5);
    }

    void keepsWhatItReadBeforeAStop() {
        RowEmbedder embedder(configFor("scratch/tiny"));
        const auto rows = tickets(900);
        std::stop_source source;
        const Watcher watcher{.stop = source.get_token(), .onProgress = [&](const Progress& progress) {
                                  if (progress.done > 0) source.request_stop();
                              }};
        QVERIFY_THROWS_EXCEPTION(Stopped, embedder.vectorsOf(rows, watcher));
        QCOMPARE_GT(embedder.textsRead(), 0);
        QCOMPARE(embedder.vectorsOf(rows).rows(), 900);
        QCOMPARE(embedder.textsRead(), 900);
    }

    // The points lie on a circle, closer together as it goes on, so each one's nearest are the next and the last.
    void findsTheNearestRows() {
        Vectors circle{.width = 2};
        for (int row = 0; row < 300; ++row) {
            const double angle = 0.02 * row - 1e-5 * row * row;
            circle.append(std::vector{static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))});
        }
        const auto found = nearestNeighbours(circle, circle, 2, std::equal_to(), {});
        for (int row = 1; row < 299; ++row) {
            QCOMPARE(std::ssize(found[row]), 2);
            QCOMPARE(std::min(found[row][0].row, found[row][1].row), row - 1);
            QCOMPARE(std::max(found[row][0].row, found[row][1].row), row + 1);
        }
        QCOMPARE(found[0][0].row, 1);
        VERIFY_NEAR(found[0][1].similarity, std::cos(0.03996), 1e-6);
    }

    void mapsLikeRowsTogether() {
        RowEmbedder embedder(configFor("scratch/tiny"));
        const auto points = mapRows(tickets(210), embedder, 1);
        QCOMPARE(std::ssize(points), 210);
        for (const auto& point : points) {
            const auto nearest = std::ranges::min(points, {}, [&](const MapPoint& other) {
                return other.row == point.row ? 2.0F : std::hypot(other.x - point.x, other.y - point.y);
            });
            QCOMPARE(nearest.row % 7, point.row % 7);
            QVERIFY(std::min(point.x, point.y) >= 0 && std::max(point.x, point.y) <= 1);
        }
    }

    void mapsTheSameSampleInAnyOrder() {
        RowEmbedder embedder(configFor("scratch/tiny"));
        auto rows = tickets(100);
        const auto forwards = mapRows(rows, embedder, 1, {}, 40);
        std::ranges::reverse(rows);
        auto backwards = mapRows(rows, embedder, 1, {}, 40);
        std::ranges::reverse(backwards);
        QCOMPARE(std::ssize(forwards), 40);
        for (std::size_t i = 0; i < forwards.size(); ++i) {
            QCOMPARE(backwards.at(i).row, 99 - forwards[i].row);
            QCOMPARE(backwards[i].x, forwards[i].x);
        }
    }

    void mapsVeryFewRows() {
        RowEmbedder embedder(configFor("scratch/tiny"));
        QVERIFY(mapRows({}, embedder, 1).empty());
        QCOMPARE(mapRows(tickets(1), embedder, 1).at(0).x, 0.5F);
        const auto points = mapRows({{.text = "lost card"}, {.text = ""}, {.text = "Lost  card"}}, embedder, 1);
        const auto apart = [&](int row) {
            return std::hypot(points[row].x - points[0].x, points[row].y - points[0].y);
        };
        QCOMPARE_GE(apart(1), 0.99F);
        QCOMPARE(apart(2), 0.0F);
    }
};

TRAINYARD_SUITE(RowVectorsTest)

}

#include "row_vectors_test.moc"

// Times the window. Usage: window_benchmark CONFIG [ROUNDS], where CONFIG trains for a minute or so.
// window_benchmark --rows [COUNT] times only the Data page, at a million rows unless told.

#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/base/timing.h"
#include "core/config/config_file.h"
#include "core/config/example.h"
#include "ui/application.h"
#include "ui/main_window.h"
#include "ui/pages/data/map_plot.h"
#include "ui/plots/curve_plot.h"

#include <QApplication>
#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QProcess>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTableView>
#include <QTemporaryDir>
#include <QTest>

#include <format>
#include <iostream>
#include <random>

namespace trainyard::tests {
namespace {

namespace fs = std::filesystem;

// Times each event that the GUI thread handles.
class TimedApplication final : public QApplication {
public:
    using QApplication::QApplication;

    bool notify(QObject* receiver, QEvent* event) override {
        if (QThread::currentThread() != thread() || busy) return QApplication::notify(receiver, event);
        const QScopedValueRollback nested(busy, true);
        bool handled = false;
        const double seconds = secondsFor([&] { handled = QApplication::notify(receiver, event); });
        if (!std::exchange(skipsEvent, false)) load = {load.total + seconds, std::max(load.longest, seconds)};
        return handled;
    }

    struct Load {
        double total = 0;
        double longest = 0;
    } load;
    bool busy = false;
    bool skipsEvent = false;  // the one that is being handled
};

void waitUntil(const std::function<bool()>& holds, int checkMilliseconds) {
    QEventLoop loop;
    QTimer timer;
    QObject::connect(&timer, &QTimer::timeout, &loop, [&] {
        if (holds()) loop.quit();
    });
    timer.start(checkMilliseconds);
    loop.exec();
}

void showFully(QWidget& window) {
    window.resize(1280, 720);
    window.show();
    if (!QTest::qWaitForWindowExposed(&window)) qFatal("The window did not appear");
    window.repaint();
}

double startSeconds() {
    QProcess other;
    const double seconds = secondsFor([&] {
        other.start(QCoreApplication::applicationFilePath(), {"--start"});
        other.waitForReadyRead();
    });
    other.waitForFinished();
    return seconds;
}

double listingSeconds(const fs::path& work) {
    constexpr int runs = 1000;
    const auto original = train({loadConfig(unpackExample(), {"train.epochs=3"}), work / "original"});
    for (int i = 0; i < runs; ++i) {
        const auto copy = work / "many" / std::to_string(i);
        fs::create_directories(copy);
        fs::copy(original.folder, copy, fs::copy_options::recursive | fs::copy_options::create_hard_links);
        auto info = original.info;
        info.settings["seed"] = std::to_string(i);
        writeRunInfo(copy, info);
    }
    ui::MainWindow window;
    showFully(window);
    return secondsFor([&] {
        window.open(work / "many");
        waitUntil([&] { return window.findChild<QTableView*>("runs")->model()->rowCount() == runs; }, 5);
        window.repaint();
    });
}

double framesPerSecond() {
    constexpr int points = 1'000'000;
    constexpr int frames = 100;
    Chart chart{.metric = "loss"};
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same curves each time
    std::normal_distribution noise(1.0, 0.1);
    for (int run = 0; run < 20; ++run) {
        const auto series = std::make_shared<Series>();
        for (int step = 1; step <= points; ++step) {
            series->timeline->add(step, step);
            series->values.add((0.3 + 0.02 * run + std::exp(-4.0 * step / points)) * noise(random));
        }
        chart.traces.push_back({.colour = run, .series = series});
    }
    ui::CurvePlot plot;
    ui::CurveView view{.to = 0.9 * points, .smoothing = 0.999};
    plot.present(chart, view);
    showFully(plot);
    return frames / secondsFor([&] {
               for (int frame = 0; frame < frames; ++frame) {
                   view.from += 1000;
                   view.to += 1000;
                   plot.setView(view);
                   QTest::qWait(0);  // replots
                   plot.repaint();
               }
           });
}

// 77 labels with words of their own. Every twentieth row repeats the one before it.
fs::path writeManyRows(const fs::path& work, int count) {
    std::string rows = "id,text,label\n";
    for (int id = 0; id < count; ++id) {
        const int row = id - (id % 20 == 19 ? 1 : 0);
        rows += std::format("{0},my topic{1} and subject{1} question is about item{2} in order {3},label_{1}\n", id,
                            row % 77, row % 1009, row);
    }
    writeFile(work / "many.csv", rows);
    writeFile(work / "many.yaml", "data: {train: many.csv, text: text, label: label}\nmodel: {base: scratch/tiny}\n");
    return work / "many.yaml";
}

// Does each thing as an event, so that its own time counts as a stall.
class DataPageTimer {
public:
    explicit DataPageTimer(const fs::path& config) {
        showFully(m_window);
        m_window.open(config);
        waitUntil([&] { return find<QWidget>("experimentPage").isVisible(); }, 5);
    }

    template <typename Widget>
    Widget& find(const char* name) const {
        return *m_window.findChild<Widget*>(name);
    }
    QTableView& table() const { return find<QTableView>("dataRows"); }
    int rows() const { return table().model()->rowCount(); }

    void time(const std::string& what, const std::function<void()>& act, const std::function<bool()>& isDone) {
        auto& load = dynamic_cast<TimedApplication&>(*qApp).load;
        load = {};
        const double seconds = secondsFor([&] {
            QTimer::singleShot(0, &m_window, act);
            waitUntil(isDone, 5);
        });
        QTest::qWait(200);  // for the painting that follows
        std::cout << std::format("  {}: {:.2f} s, GUI thread at most {:.0f} ms at once\n", what, seconds,
                                 1e3 * load.longest)
                  << std::flush;
    }

    double scrolledFramesPerSecond() const {
        constexpr int frames = 100;
        return frames / secondsFor([&] {
                   for (int frame = 0; frame < frames; ++frame) {
                       table().verticalScrollBar()->setValue(rows() / frames * frame);
                       table().viewport()->repaint();
                   }
               });
    }

private:
    ui::MainWindow m_window;
};

void timeCorrections(DataPageTimer& page) {
    const auto trigger = [&](const char* action) { return [&page, action] { page.find<QAction>(action).trigger(); }; };
    const auto changesRows = [&] { return [&page, before = page.rows()] { return page.rows() != before; }; };
    page.find<QComboBox>("rowsKind").setCurrentText("Not dropped");
    waitUntil([&] { return page.find<QLabel>("rowsCount").text().contains(" of "); }, 5);
    page.time(
        "Dropping the duplicates",
        [&] {
            // The dialog's own event loop would count as one long event.
            auto& application = dynamic_cast<TimedApplication&>(*qApp);
            const QScopedValueRollback busy(application.busy, false);
            QTimer accepter;
            QObject::connect(&accepter, &QTimer::timeout, [&] { page.find<QPushButton>("confirmDrop").click(); });
            accepter.start(5);
            trigger("dropDuplicates")();
            application.skipsEvent = true;
        },
        changesRows());
    page.table().selectRow(0);
    page.time("Dropping one more row", trigger("dropRows"), changesRows());
    page.time("Undoing that", trigger("undoCorrection"), changesRows());
}

void timeDataPage(const fs::path& work, int count) {
    std::cout << std::format("The Data page with {} rows:\n", count);
    DataPageTimer page(writeManyRows(work, count));
    const auto hasAll = [&] { return page.rows() == count; };
    auto& search = page.find<QLineEdit>("rowsSearch");
    page.time("Reading and listing", [&] { page.find<QAbstractButton>("dataPageButton").click(); }, hasAll);
    std::cout << std::format("  Scrolling: {:.0f} frames a second\n", page.scrolledFramesPerSecond());
    page.time("Searching", [&] { search.setText("ITEM100 topic7"); }, [&] { return !hasAll(); });
    page.time("Showing all again", [&] { search.clear(); }, hasAll);
    page.time(
        "Sorting by the text", [&] { page.table().horizontalHeader()->setSortIndicator(2, Qt::DescendingOrder); },
        [&] { return page.table().model()->index(0, 2).data().toString().startsWith("my topic9 "); });
    page.time(
        "Selecting all", [&] { page.table().selectAll(); },
        [&] { return page.find<QLabel>("rowsCount").text().contains("selected"); });
    page.table().horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
    timeCorrections(page);
    auto& map = page.find<ui::MapPlot>("map");
    page.time("Drawing the map", [&] { page.find<QAction>("drawMap").trigger(); }, [&] { return map.isVisible(); });
    page.time("Zooming it", [&] { QTest::keyClick(&map, Qt::Key_Plus); }, [] { return true; });
}

double takeTrainingSeconds(const fs::path& workspace) {
    const auto run = listRuns(workspace).at(0).folder;
    const double seconds = latestStep(run).value().seconds;
    removeFolder(run);
    return seconds;
}

// Returns what the GUI thread did from the click on Train to the end.
TimedApplication::Load trainInWindow(const fs::path& config) {
    ui::MainWindow window;
    showFully(window);
    window.open(config);
    QTest::qWait(5000);
    auto& load = dynamic_cast<TimedApplication&>(*qApp).load;
    load = {};
    QTimer::singleShot(0, window.findChild<QAction*>("train"), &QAction::trigger);
    waitUntil([&] { return !window.findChild<QWidget*>("trainingBar")->isVisible(); }, 1000);
    return load;
}

void compareTraining(const fs::path& given, const fs::path& work, int rounds) {
    const auto config = work / "config.yaml";
    writeFile(config, toYaml(loadConfig(given)));
    for (int round = 0; round < rounds; ++round) {
        QProcess batch;
        batch.start(QCoreApplication::applicationDirPath() + "/trainyard",
                    {"--batch", config.c_str(), "--output", (work / "runs/batch").c_str()});
        batch.waitForFinished(-1);
        const double alone = takeTrainingSeconds(work / "runs");
        const auto load = trainInWindow(config);
        const double shown = takeTrainingSeconds(work / "runs");
        std::cout << std::format("Training: {:.1f} s in the window, {:.1f} s with --batch, ratio {:.3f}. ", shown,
                                 alone, shown / alone)
                  << std::format("GUI thread: busy {:.2f} s, at most {:.0f} ms at once\n", load.total,
                                 1e3 * load.longest)
                  << std::flush;
    }
}

}
}

int main(int argc, char** argv) {
    using namespace trainyard;
    keepFreedMemory();
    const QTemporaryDir work;
    for (const char* name : {"XDG_CONFIG_HOME", "XDG_DATA_HOME"}) qputenv(name, work.filePath(name).toUtf8());
    const tests::TimedApplication application(argc, argv);
    ui::setUpApplication();
    const auto arguments = QApplication::arguments();
    if (arguments.value(1) == "--start") {
        ui::MainWindow window;
        tests::showFully(window);
        std::cout << "ready\n" << std::flush;
        return 0;
    }
    if (arguments.value(1) == "--rows") {
        tests::timeDataPage(work.path().toStdString(), arguments.value(2, "1000000").toInt());
        return 0;
    }
    std::cout << std::format("Process start to a painted window: {:.2f} s\n", tests::startSeconds());
    std::cout << std::format("Listing 1,000 runs: {:.2f} s\n", tests::listingSeconds(work.path().toStdString()));
    std::cout << std::format("Panning 20 curves of a million points: {:.0f} frames a second\n",
                             tests::framesPerSecond())
              << std::flush;
    if (argc > 1) tests::compareTraining(argv[1], work.path().toStdString(), arguments.value(2, "3").toInt());
}

// Times the window. Usage: window_benchmark CONFIG [ROUNDS], where CONFIG trains for a minute or so.
// window_benchmark --rows [COUNT] times only the Data page, at a million rows unless told. --plain-rows [COUNT] times
// the same rows in Qt's ready-made models.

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
#include <QClipboard>
#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QProcess>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QSortFilterProxyModel>
#include <QStandardItemModel>
#include <QTableView>
#include <QTemporaryDir>
#include <QTest>

#include <ctime>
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
        load = {load.total + seconds, std::max(load.longest, seconds)};
        return handled;
    }

    struct Load {
        double total = 0;
        double longest = 0;
    } load;
    bool busy = false;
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

// An id, a text and one of 77 labels with words of their own. Every twentieth row repeats the one before it.
Strings generatedRow(int id) {
    const int row = id - (id % 20 == 19 ? 1 : 0);
    return {std::to_string(id),
            std::format("my topic{0} and subject{0} question is about item{1} in order {2}", row % 77, row % 1009, row),
            std::format("label_{}", row % 77)};
}

fs::path writeManyRows(const fs::path& work, int count) {
    std::string rows = "id,text,label\n";
    for (int id = 0; id < count; ++id) rows += join(generatedRow(id), ",") + '\n';
    writeFile(work / "many.csv", rows);
    writeFile(work / "many.yaml", "data: {train: many.csv, text: text, label: label}\nmodel: {base: scratch/tiny}\n");
    return work / "many.yaml";
}

double threadSeconds() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// A stall is the time between two ticks of a timer that asks for one every millisecond, so it is how long a key could
// have to wait. The processor time within one tells the window's own work from that of a busy machine.
class StallMeter {
public:
    StallMeter() {
        m_timer.setTimerType(Qt::PreciseTimer);
        QObject::connect(&m_timer, &QTimer::timeout, &m_timer, [this] { tick(); });
        m_timer.start(1);
    }

    void time(const std::string& what, const std::function<void()>& act, const std::function<bool()>& isDone) {
        m_lastTick = now();
        m_longest = {};
        bool hasActed = false;
        const double seconds = secondsFor([&] {
            QTimer::singleShot(0, &m_timer, [&] {
                act();
                hasActed = true;
            });
            waitUntil([&] { return hasActed && isDone(); }, 5);
        });
        waitUntil([] { return true; }, 200);  // for the painting that follows
        tick();
        m_longestOfAll = std::max(m_longestOfAll, m_longest.wall);
        std::cout << std::format("  {}: {:.2f} s, longest stall {:.0f} ms ({:.0f} ms of processor time)\n", what,
                                 seconds, 1e3 * m_longest.wall, 1e3 * m_longest.processor)
                  << std::flush;
    }

    void conclude() const { std::cout << std::format("  The longest stall of all: {:.0f} ms\n", 1e3 * m_longestOfAll); }

private:
    struct Seconds {
        double wall = 0;
        double processor = 0;
    };

    static Seconds now() {
        return {std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(),
                threadSeconds()};
    }

    void tick() {
        const auto before = std::exchange(m_lastTick, now());
        m_longest = {std::max(m_longest.wall, m_lastTick.wall - before.wall),
                     std::max(m_longest.processor, m_lastTick.processor - before.processor)};
    }

    QTimer m_timer;
    Seconds m_lastTick;
    Seconds m_longest;
    double m_longestOfAll = 0;
};

bool atOnce() { return true; }

struct TimedTable {
    QTableView& view;
    int textColumn = 0;
    std::function<void(const QString&)> search;
    std::function<void(int)> sortDescendingBy;  // -1 for the order of the file

    int rows() const { return view.model()->rowCount(); }
    bool startsWith(const char* text) const {
        return view.model()->index(0, textColumn).data().toString().startsWith(text);
    }
};

// What the Data page and Qt's own models can both do.
void timeTable(StallMeter& meter, const TimedTable& table) {
    constexpr int frames = 100;
    const int count = table.rows();
    const double scrolling = secondsFor([&] {
        for (int frame = 0; frame < frames; ++frame) {
            table.view.verticalScrollBar()->setValue(count / frames * frame);
            table.view.viewport()->repaint();
        }
    });
    std::cout << std::format("  Scrolling: {:.0f} frames a second\n", frames / scrolling);
    meter.time("Searching", [&] { table.search("ITEM1000"); }, [&] { return table.rows() < count; });
    meter.time("Showing all again", [&] { table.search({}); }, [&] { return table.rows() == count; });
    meter.time(
        "Sorting by the text", [&] { table.sortDescendingBy(table.textColumn); },
        [&] { return table.startsWith("my topic9 "); });
    meter.time("Unsorting", [&] { table.sortDescendingBy(-1); }, [&] { return table.startsWith("my topic0 "); });
    meter.time("Selecting all", [&] { table.view.selectAll(); }, atOnce);
}

class DataPageTimer {
public:
    DataPageTimer(fs::path work, int count) : m_work(std::move(work)), m_count(count) { showFully(m_window); }

    void run() {
        const auto config = writeManyRows(m_work, m_count);
        m_meter.time(
            "Opening on Setup", [&] { m_window.open(config); },
            [this] { return find<QLabel>("dataSummary").text().contains("training"); });
        m_meter.time("Reading and listing", click("dataPageButton"), [this] { return rows() == m_count; });
        timeTable(m_meter, {.view = table(),
                            .textColumn = 2,
                            .search = [this](const QString& text) { find<QLineEdit>("rowsSearch").setText(text); },
                            .sortDescendingBy =
                                [this](int column) {
                                    table().horizontalHeader()->setSortIndicator(column, Qt::DescendingOrder);
                                }});
        timeWriting();
        timeCorrections();
        timeMap();
        m_meter.time("Closing the data", [&] { m_window.open(unpackExample()); }, [this] { return rows() == 0; });
        m_meter.conclude();
    }

private:
    template <typename Widget>
    Widget& find(const char* name) const {
        return *m_window.findChild<Widget*>(name);
    }
    QTableView& table() const { return find<QTableView>("dataRows"); }
    int rows() const { return table().model()->rowCount(); }

    std::function<bool()> rowsChange() const {
        return [this, before = rows()] { return rows() != before; };
    }
    std::function<void()> click(const char* button) const {
        return [this, button] { find<QAbstractButton>(button).click(); };
    }
    // `answer` is tried for as long as the action's dialog is open.
    std::function<void()> trigger(const char* action, const std::function<void(QWidget&)>& answer = {}) const {
        return [this, action, answer] {
            QTimer answering;
            QObject::connect(&answering, &QTimer::timeout, &answering, [&] {
                if (auto* dialog = QApplication::activeModalWidget()) answer(*dialog);
            });
            answering.start(5);
            find<QAction>(action).trigger();
        };
    }

    void timeWriting() {
        const auto file = m_work / "exported.csv";
        const auto chooseFile = [&](QWidget& dialog) {
            auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
            name->setText(file.c_str());
            QTest::keyClick(name, Qt::Key_Return);
        };
        m_meter.time("Exporting all", trigger("exportRows", chooseFile), [&] { return fs::exists(file); });
        const auto& model = *table().model();
        const int copied = std::min(m_count, 80'000);  // nearly the 10 MB that can be copied
        table().selectionModel()->select(
            QItemSelection(model.index(0, 0), model.index(copied - 1, model.columnCount() - 1)),
            QItemSelectionModel::ClearAndSelect);
        QApplication::clipboard()->clear();
        m_meter.time(std::format("Copying {} rows", copied), trigger("copyRows"),
                     [] { return !QApplication::clipboard()->text().isEmpty(); });
    }

    void timeCorrections() {
        m_meter.time(
            "Filtering", [this] { find<QComboBox>("rowsKind").setCurrentText("Not dropped"); },
            [this] { return find<QLabel>("rowsCount").text().contains(" of "); });
        const auto confirm = [](QWidget& dialog) { dialog.findChild<QPushButton*>("confirmDrop")->click(); };
        m_meter.time("Dropping the duplicates", trigger("dropDuplicates", confirm), rowsChange());
        table().selectRow(0);
        m_meter.time("Dropping one more row", trigger("dropRows"), rowsChange());
        m_meter.time("Undoing that", trigger("undoCorrection"), rowsChange());
    }

    void timeMap() {
        auto& map = find<ui::MapPlot>("map");
        m_meter.time("Drawing the map", trigger("drawMap"), [&] { return map.isVisible(); });
        m_meter.time("Zooming it", [&] { QTest::keyClick(&map, Qt::Key_Plus); }, atOnce);
        m_meter.time("Listing a region", [&] { QTest::keyClick(&map, Qt::Key_Return); }, rowsChange());
    }

    fs::path m_work;
    int m_count;
    ui::MainWindow m_window;
    StallMeter m_meter;
};

// Filling the model is not timed, since a program could do that on another thread.
void timePlainTable(int count) {
    QStandardItemModel model(count, 3);
    for (int row = 0; row < count; ++row) {
        const auto cells = generatedRow(row);
        for (int column = 0; column < 3; ++column)
            model.setItem(row, column, new QStandardItem(QString::fromStdString(cells[column])));
    }
    QSortFilterProxyModel proxy;
    proxy.setFilterKeyColumn(-1);
    proxy.setFilterCaseSensitivity(Qt::CaseInsensitive);
    proxy.setSortCaseSensitivity(Qt::CaseInsensitive);
    proxy.setSourceModel(&model);
    QTableView view;
    view.setModel(&proxy);
    view.setSelectionBehavior(QTableView::SelectRows);
    view.setColumnWidth(1, 500);
    view.verticalHeader()->hide();
    showFully(view);
    StallMeter meter;
    timeTable(meter,
              {.view = view,
               .textColumn = 1,
               .search = [&](const QString& text) { proxy.setFilterFixedString(text); },
               .sortDescendingBy =
                   [&](int column) { proxy.sort(column, column < 0 ? Qt::AscendingOrder : Qt::DescendingOrder); }});
    meter.conclude();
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
    const int rows = arguments.value(2, "1000000").toInt();
    if (arguments.value(1) == "--rows") {
        std::cout << std::format("The Data page with {} rows:\n", rows);
        tests::DataPageTimer(work.path().toStdString(), rows).run();
        return 0;
    }
    if (arguments.value(1) == "--plain-rows") {
        std::cout << std::format("QStandardItemModel under QSortFilterProxyModel with {} rows:\n", rows);
        tests::timePlainTable(rows);
        return 0;
    }
    std::cout << std::format("Process start to a painted window: {:.2f} s\n", tests::startSeconds());
    std::cout << std::format("Listing 1,000 runs: {:.2f} s\n", tests::listingSeconds(work.path().toStdString()));
    std::cout << std::format("Panning 20 curves of a million points: {:.0f} frames a second\n",
                             tests::framesPerSecond())
              << std::flush;
    if (argc > 1) tests::compareTraining(argv[1], work.path().toStdString(), arguments.value(2, "3").toInt());
}

#include "core/base/files.h"
#include "tests/fuzz/parsers.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

namespace trainyard::tests {

// The fuzzer's seeds and what it has found. A name that starts with refused- has to get an error, and any other be
// read.
class KeptInputsTest : public QObject {
    Q_OBJECT

private slots:
    void isReadOrRefused_data() {
        QTest::addColumn<QString>("file");
        for (const auto& entry :
             std::filesystem::recursive_directory_iterator(TRAINYARD_SOURCE_DIR "/tests/fuzz/inputs"))
            if (entry.is_regular_file())
                QTest::newRow(split(entry.path().string(), "/inputs/").back().c_str()) << entry.path().c_str();
    }

    void isReadOrRefused() {
        QFETCH(QString, file);
        const std::filesystem::path path = file.toStdString();
        const Sandbox sandbox;
        QCOMPARE(feedParser(path.parent_path().filename(), readFile(path), sandbox / ""),
                 !path.filename().string().starts_with("refused-"));
    }
};

TRAINYARD_SUITE(KeptInputsTest)

}

#include "kept_inputs_test.moc"

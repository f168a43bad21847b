// The expected files are those of freedesktop.org's Trash specification.
#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/base/trash.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <QStorageInfo>

#include <unistd.h>

namespace trainyard::tests {

class TrashTest : public QObject {
    Q_OBJECT

    static std::filesystem::path homeTrash() { return userDataFolder() / "Trash"; }

    static Strings noteOf(const std::filesystem::path& trash, const std::string& name) {
        return split(readFile(trash / "info" / (name + ".trashinfo")), "\n");
    }

private slots:
    void cleanup() { std::filesystem::remove_all(homeTrash()); }

    void aFolderKeepsItsBytesAndItsOrigin() {
        const Sandbox sandbox;
        const auto run = sandbox.write("caf\xe9/100% run\xff/model", "weights").parent_path();
        const auto above = std::filesystem::canonical(sandbox / "").string();
        moveToTrash(run / "");
        QVERIFY(!std::filesystem::exists(run));
        QCOMPARE(readFile(homeTrash() / "files/100% run\xff/model"), "weights");
        const auto note = noteOf(homeTrash(), "100% run\xff");
        QCOMPARE(note.at(0), "[Trash Info]");
        QCOMPARE(note.at(1), "Path=" + above + "/caf%E9/100%25%20run%FF");
        const auto time = QDateTime::fromString(note.at(2).c_str(), "'DeletionDate='yyyy-MM-ddTHH:mm:ss");
        QCOMPARE(time.date().year(), QDate::currentDate().year());
        QCOMPARE(std::filesystem::status(homeTrash()).permissions(), std::filesystem::perms::owner_all);
    }

    void nothingInTheTrashIsReplaced() {
        const Sandbox sandbox;
        moveToTrash(sandbox.write("a/run", "first"));
        writeFile(homeTrash() / "files/run (2)", "without a note");
        moveToTrash(sandbox.write("b/run", "second"));
        QCOMPARE(readFile(homeTrash() / "files/run"), "first");
        QCOMPARE(readFile(homeTrash() / "files/run (2)"), "without a note");
        QCOMPARE(readFile(homeTrash() / "files/run (3)"), "second");
        QVERIFY(noteOf(homeTrash(), "run (3)").at(1).ends_with("/b/run"));
    }

    void theLongestNameFits() {
        const Sandbox sandbox;
        const std::string name(255, 'n');
        moveToTrash(sandbox.write(name, "long"));
        QVERIFY(noteOf(homeTrash(), *namesIn(homeTrash() / "files").begin()).at(1).ends_with(name));
    }

    void aLinksTargetStays() {
        const Sandbox sandbox;
        const auto file = sandbox.write("run/model", "weights");
        std::filesystem::create_directory_symlink(sandbox / "run", sandbox / "link");
        moveToTrash(sandbox / "link");
        QVERIFY(std::filesystem::is_symlink(homeTrash() / "files/link"));
        QCOMPARE(readFile(file), "weights");
    }

    void aFailureLeavesNoNote() {
        const Sandbox sandbox;
        VERIFY_HAS(errorOf<Error>([&] { moveToTrash(sandbox / "gone"); }), "could not be moved to the trash");
        QVERIFY(namesIn(homeTrash() / "info").empty());
        VERIFY_HAS(errorOf<std::invalid_argument>([] { moveToTrash(""); }), "empty path");
    }

    void anotherDiskHasATrashOfItsOwn() {
        const QTemporaryDir folder("/dev/shm/trainyard-XXXXXX");
        if (!folder.isValid() || QStorageInfo(folder.path()).rootPath() != "/dev/shm" ||
            QStorageInfo(QDir::homePath()).rootPath() == "/dev/shm")
            QSKIP("/dev/shm is not a disk of its own");
        const std::filesystem::path run = folder.path().toStdString();
        const auto name = run.filename().string();
        const std::filesystem::path trash = std::format("/dev/shm/.Trash-{}", getuid());
        const auto cleanUp = qScopeGuard([&] {
            std::error_code ignored;  // only what is this test's, or empty, goes
            for (const auto& path : {trash / "files" / name, trash / "info" / (name + ".trashinfo"), trash / "files",
                                     trash / "info", trash})
                std::filesystem::remove(path, ignored);
        });
        moveToTrash(run);
        QVERIFY(std::filesystem::is_directory(trash / "files" / name));
        QCOMPARE(noteOf(trash, name).at(1), "Path=" + name);
    }
};

TRAINYARD_SUITE(TrashTest)

}

#include "trash_test.moc"

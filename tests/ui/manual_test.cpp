#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"
#include "ui/help/manual.h"
#include "ui/help/manual_view.h"

#include <QFileInfo>
#include <QLineEdit>
#include <QScrollBar>
#include <QTextBlock>
#include <QTreeWidget>

namespace trainyard::tests {

class ManualTest : public QObject {
    Q_OBJECT

    static QString lineAtTop(const ui::ManualView& view) {
        return view.document()->findBlock(view.topPosition()).text();
    }

    static QList<QTextCharFormat> formatsIn(const ui::ManualView& view) {
        QList<QTextCharFormat> formats;
        for (auto block = view.document()->begin(); block.isValid(); block = block.next())
            for (const auto& range : block.textFormats()) formats << range.format;
        return formats;
    }

private slots:
    void anchorsAreGitHubs() {
        ui::HeadingAnchors anchors;
        QCOMPARE(anchors.next("Using core from C++"), "using-core-from-c");
        QCOMPARE(anchors.next("ERNIE-kit's max_len, again"), "ernie-kits-max_len-again");
        QCOMPARE(anchors.next("Keys"), "keys");
        QCOMPARE(anchors.next("Keys"), "keys-1");
    }

    void everyLinkLeadsToItsHeading() {
        const ui::Manual manual;
        QSet<QString> places;
        for (const auto& section : manual.sections()) places << section.page << section.place();
        ui::ManualView view;
        QStringList broken;
        int links = 0;
        for (const auto& section : manual.sections()) {
            if (section.level > 1) continue;
            view.showPlace(section.page);
            for (const auto& format : formatsIn(view)) {
                const auto place = ui::Manual::resolve(section.page, format.anchorHref());
                if (!format.isAnchor() || !QUrl(format.anchorHref()).isRelative()) continue;
                ++links;
                if (!places.contains(place) && !QFileInfo(ui::Manual::resourceOf(place)).isFile())
                    broken << section.page + ": " + place;
            }
        }
        QCOMPARE(broken.join(", "), "");
        QVERIFY(links > 200);
    }

    void eachPageHasItsSection() {
        const Sandbox sandbox;
        const User user;
        for (const auto& [page, heading] : {std::pair("start", "Start"),
                                            {"experiment", "Setup"},
                                            {"data", "Data"},
                                            {"run", "Training"},
                                            {"runs", "Results"},
                                            {"queue", "Queue"},
                                            {"model", "Model"}}) {
            user.goTo(page);
            user.trigger("pageHelp");
            QCOMPARE(lineAtTop(user.find<ui::ManualView>("manualText")), heading);
        }
    }

    void headingKeepsItsFontAfterCode() {
        ui::ManualView view;
        view.showPlace("docs/tasks.md#what-auto-chooses");
        const auto heading = view.textCursor().block();
        QCOMPARE(heading.text(), "What auto chooses");
        QCOMPARE(heading.textFormats().back().format, heading.textFormats().front().format);
    }

    void picturesAreLoadedToFit() {
        const Sandbox sandbox;
        const User user;
        user.click("openManual");
        const auto& view = user.find<ui::ManualView>("manualText");
        const auto formats = formatsIn(view);
        const auto found = std::ranges::find_if(formats, &QTextCharFormat::isImageFormat);
        QVERIFY(found != formats.end());
        const auto picture = [&, name = found->toImageFormat().name()] {
            return view.document()->resource(QTextDocument::ImageResource, name).value<QImage>();
        };
        EVENTUALLY(picture().width() > view.viewport()->width() * 3 / 4 &&
                   picture().width() < view.viewport()->width());
    }

    void searchLinksAndHistoryWorkByKeyboard() {
        const Sandbox sandbox;
        const User user;
        user.trigger("manual");
        auto& view = user.find<ui::ManualView>("manualText");
        auto& list = user.find<QTreeWidget>("manualContents");
        const int pages = list.topLevelItemCount();
        user.type("manualSearch", "POOLING mean\r");
        QCOMPARE(list.topLevelItem(0)->text(0), "Models › Mean pooling");
        QCOMPARE(lineAtTop(view), "Mean pooling");
        QVERIFY(view.extraSelections().size() > 2);

        user.type("manualSearch", "<b>zebra(");
        QVERIFY(list.topLevelItemCount() == 0 && user.find<QWidget>("manualNothingFound").isVisible());
        user.find<QLineEdit>("manualSearch").clear();
        QCOMPARE(list.topLevelItemCount(), pages);

        view.setFocus();
        QTest::keyClick(&view, Qt::Key_Tab);  // to the next link
        const auto target = ui::Manual::resolve(view.page(), view.textCursor().charFormat().anchorHref());
        const auto before = lineAtTop(view);
        QTest::keyClick(&view, Qt::Key_Return);
        QCOMPARE(view.page(), target.section('#', 0, 0));
        QVERIFY(lineAtTop(view) != before);
        user.click("manualBackButton");
        QCOMPARE(view.page() + ' ' + lineAtTop(view), "docs/models.md " + before);
        user.click("manualBackButton");
        QCOMPARE(view.page(), "README.md");
        user.click("manualForwardButton");
        QCOMPARE(view.page(), "docs/models.md");
    }
};

TRAINYARD_SUITE(ManualTest)

}

#include "manual_test.moc"

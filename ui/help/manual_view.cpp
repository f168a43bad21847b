#include "ui/help/manual_view.h"

#include "ui/common/theme.h"
#include "ui/help/manual.h"

#include <QAbstractTextDocumentLayout>
#include <QDesktopServices>
#include <QFileInfo>
#include <QFontDatabase>
#include <QImageReader>
#include <QScrollBar>
#include <QTextTable>

namespace trainyard::ui {
namespace {

constexpr int mostMarkedWords = 500;

void styleTable(QTextTable& table, const QPalette& palette, int unit) {
    auto format = table.format();
    format.setBorder(1);
    format.setBorderCollapse(true);
    format.setBorderBrush(translucent(palette.color(QPalette::Text), 50));
    format.setBorderStyle(QTextFrameFormat::BorderStyle_Solid);
    format.setCellSpacing(0);
    format.setCellPadding(unit / 3.0);
    format.setTopMargin(unit / 2.0);
    format.setBottomMargin(unit / 2.0);
    table.setFormat(format);
}

// Qt's reader of Markdown drops a heading's size and weight from its first code span on.
void restoreHeadingFont(const QTextBlock& heading) {
    QTextCharFormat font;
    font.setProperty(QTextFormat::FontSizeAdjustment, 4 - heading.blockFormat().headingLevel());
    font.setFontWeight(QFont::Bold);
    QTextCursor whole(heading);
    whole.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
    whole.mergeCharFormat(font);
}

}

ManualView::ManualView() {
    setObjectName("manualText");
    setAccessibleName(tr("Page of the manual"));
    setOpenLinks(false);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    document()->setUndoRedoEnabled(false);
    m_reload.setSingleShot(true);
    m_reload.setInterval(std::chrono::milliseconds(150));
    connect(&m_reload, &QTimer::timeout, this, &ManualView::layOutAgain);
    connect(this, &QTextBrowser::anchorClicked, this, &ManualView::follow);
}

void ManualView::showPlace(const QString& place) {
    m_words.clear();
    setExtraSelections({});
    if (const auto page = place.section('#', 0, 0); std::exchange(m_page, page) != page) load();
    const auto heading = m_headings.find(place.section('#', 1));
    scrollToPosition(heading == m_headings.end() ? 0 : heading->second);
}

void ManualView::load() {
    const int unit = fontMetrics().height();
    m_background.cancel();
    m_pictureWidth = viewport()->width() - unit * 3;
    auto& text = *document();
    text.setLayoutEnabled(false);
    text.setMarkdown(Manual::markdownOf(m_page), {QTextDocument::MarkdownDialectGitHub, QTextDocument::MarkdownNoHTML});
    text.setDocumentMargin(unit);

    QTextCursor edit(&text);
    edit.beginEditBlock();
    m_headings.clear();
    HeadingAnchors anchors;
    for (auto block = text.begin(); block.isValid(); block = block.next()) {
        if (block.blockFormat().headingLevel() > 0) m_headings[anchors.next(block.text())] = block.position();
        styleBlock(block);
    }
    for (auto* frame : text.rootFrame()->childFrames())
        if (auto* table = qobject_cast<QTextTable*>(frame)) styleTable(*table, palette(), unit);
    edit.endEditBlock();
    text.setLayoutEnabled(true);
}

void ManualView::layOutAgain() {
    const int top = topPosition();
    load();
    markWords(m_words);
    scrollToPosition(top);
}

void ManualView::styleBlock(const QTextBlock& block) {
    const int unit = fontMetrics().height();
    auto format = block.blockFormat();
    if (format.headingLevel() > 0) {
        format.setTopMargin(unit * 1.25);
        format.setBottomMargin(unit / 2.0);
        QTextCursor(block).setBlockFormat(format);
        restoreHeadingFont(block);
    } else if (format.hasProperty(QTextFormat::BlockCodeFence)) {
        format.setBackground(translucent(palette().color(QPalette::Text), 16));
        format.setNonBreakableLines(false);
        QTextCursor(block).setBlockFormat(format);
    }
    // Changing a format would invalidate an iterator over the fragments.
    for (const auto& range : block.textFormats()) {
        const bool isCode = range.format.fontFixedPitch() || format.hasProperty(QTextFormat::BlockCodeFence);
        if (!range.format.isAnchor() && !range.format.isImageFormat() && !isCode) continue;
        QTextCursor fragment(block);
        fragment.setPosition(block.position() + range.start);
        fragment.setPosition(fragment.position() + range.length, QTextCursor::KeepAnchor);
        auto style = range.format;
        if (isCode) {
            style.setFontFamilies(QFontDatabase::systemFont(QFontDatabase::FixedFont).families());
            style.clearProperty(QTextFormat::FontPointSize);
            style.clearProperty(QTextFormat::FontPixelSize);
        }
        styleFragment(fragment, style);
    }
}

void ManualView::styleFragment(QTextCursor fragment, QTextCharFormat format) {
    if (format.isImageFormat()) {
        auto picture = format.toImageFormat();
        fitPicture(picture);
        format = picture;
    } else if (format.isAnchor()) {
        const auto link = format.anchorHref();
        const auto file = Manual::resourceOf(Manual::resolve(m_page, link).section('#', 0, 0));
        // A link to a folder of the source code has nowhere to go.
        if (QUrl(link).scheme() == "https" || QFileInfo(file).isFile()) {
            format.setForeground(palette().link());
        } else {
            format.setAnchor(false);
            format.clearProperty(QTextFormat::AnchorHref);
            format.clearForeground();
            format.setFontUnderline(false);
        }
    }
    fragment.setCharFormat(format);
}

// The picture's room is kept at once, and it is decoded and scaled in the background.
void ManualView::fitPicture(QTextImageFormat& picture) {
    const auto file = Manual::resourceOf(Manual::resolve(m_page, picture.name()));
    auto size = QImageReader(file).size();
    if (size.isEmpty()) return;
    if (size.width() > m_pictureWidth) size.scale(std::max(1, m_pictureWidth), size.height(), Qt::KeepAspectRatio);
    picture.setWidth(size.width());
    picture.setHeight(size.height());
    const QUrl name(picture.name());
    QImage blank(1, 1, QImage::Format_ARGB32);
    blank.fill(Qt::transparent);
    document()->addResource(QTextDocument::ImageResource, name, blank);
    m_background.run(
        [file, pixels = size * devicePixelRatio()](const Watcher& watcher) {
            watcher.report({});
            return QImage(file).scaled(pixels, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
        },
        [this, name](const QImage& image) {
            document()->addResource(QTextDocument::ImageResource, name, image);
            viewport()->update();
        });
}

void ManualView::markWords(const QString& words) {
    m_words = words;
    const int from = textCursor().position();
    QTextCharFormat marked;
    marked.setBackground(translucent(palette().color(QPalette::Link), 80));
    QList<ExtraSelection> marks;
    std::optional<int> first;
    for (const auto& word : words.split(' ', Qt::SkipEmptyParts)) {
        auto found = document()->find(word, from);
        if (!found.isNull()) first = std::min(first.value_or(found.position()), found.position());
        for (; !found.isNull() && marks.size() < mostMarkedWords; found = document()->find(word, found))
            marks << ExtraSelection{found, marked};
    }
    setExtraSelections(marks);
    if (!first) return;
    auto cursor = textCursor();
    cursor.setPosition(*first);
    if (cursorRect(cursor).bottom() > viewport()->height()) scrollToPosition(*first);
}

int ManualView::topPosition() const { return cursorForPosition({0, fontMetrics().height()}).position(); }

void ManualView::scrollToPosition(int position) {
    // The scroll bar's range grows as the text is laid out, and asking for the size finishes that.
    const auto height = document()->documentLayout()->documentSize().height();
    verticalScrollBar()->setMaximum(std::max(0, static_cast<int>(height) - viewport()->height()));
    auto cursor = textCursor();
    cursor.setPosition(std::min(position, document()->characterCount() - 1));
    setTextCursor(cursor);
    const int top = verticalScrollBar()->value() + cursorRect(cursor).top() - fontMetrics().height() / 2;
    verticalScrollBar()->setValue(position == 0 ? 0 : top);
}

void ManualView::follow(const QUrl& link) {
    if (link.isRelative())
        emit placeWanted(Manual::resolve(m_page, link.toString()));
    else
        QDesktopServices::openUrl(link);
}

void ManualView::resizeEvent(QResizeEvent* event) {
    QTextBrowser::resizeEvent(event);
    if (!m_page.isEmpty() && viewport()->width() - fontMetrics().height() * 3 != m_pictureWidth) m_reload.start();
}

void ManualView::changeEvent(QEvent* event) {
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange && !m_page.isEmpty()) m_reload.start();
}

}

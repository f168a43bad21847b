#pragma once

#include "ui/services/background.h"

#include <QTextBrowser>
#include <QTimer>

namespace trainyard::ui {

// One page of the manual, in the window's colours and with its pictures fitted to the width.
class ManualView : public QTextBrowser {
    Q_OBJECT

public:
    ManualView();

    // A page, with the #anchor of a heading if it is not to start at the top.
    void showPlace(const QString& place);
    // Marks these words, and scrolls to the first of them from the heading that was last shown.
    void markWords(const QString& words);
    const QString& page() const { return m_page; }
    // The position in the text of what is at the top of the view.
    int topPosition() const;
    void scrollToPosition(int position);

signals:
    void placeWanted(const QString& place);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void load();
    void layOutAgain();
    void styleBlock(const QTextBlock& block);
    void styleFragment(QTextCursor fragment, QTextCharFormat format);
    void fitPicture(QTextImageFormat& picture);
    void follow(const QUrl& link);

    QString m_page;
    QString m_words;
    std::map<QString, int> m_headings;  // the position of each anchor
    int m_pictureWidth = 0;
    QTimer m_reload;
    Background m_background;
};

}

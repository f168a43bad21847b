#pragma once

#include <QFrame>

class QLabel;

namespace trainyard::ui {

// A problem or a warning across the top of a page. It is hidden until it has something to say.
class Banner : public QFrame {
    Q_OBJECT

public:
    explicit Banner(QWidget* parent = nullptr);

    void showError(const QString& text);
    // Joins any warnings that are showing.
    void addWarning(const QString& text);
    QString text() const;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QLabel* m_label;
    QStringList m_warnings;
};

}

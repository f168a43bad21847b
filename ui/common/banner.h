#pragma once

#include <QFrame>

class QLabel;

namespace trainyard::ui {

// A message across the top of a page. It is hidden until it has something to say.
class Banner : public QFrame {
    Q_OBJECT

public:
    explicit Banner(QWidget* parent = nullptr);

    void showError(const QString& text) { present(Kind::Error, text); }
    void showNotice(const QString& text) { present(Kind::Notice, text); }
    // Hides it if there are none.
    void showWarnings(const QStringList& warnings);
    // Joins any warnings that are showing.
    void addWarning(const QString& text);
    QString text() const;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    enum class Kind { Error, Warning, Notice };

    void present(Kind kind, const QString& text);

    QLabel* m_label;
    Kind m_kind = Kind::Error;
    QStringList m_warnings;
};

}

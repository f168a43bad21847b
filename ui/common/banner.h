#pragma once

#include "core/base/error.h"
#include "core/base/strings.h"

#include <QFrame>

class QLabel;
class QToolButton;

namespace trainyard::ui {

// A message across the top of a page. It is hidden until it has something to say. Problems and warnings name settings
// as the form does.
class Banner : public QFrame {
    Q_OBJECT

public:
    explicit Banner(QWidget* parent = nullptr);

    void showError(const QString& text) { present(Kind::Error, text); }
    void showNotice(const QString& text) { present(Kind::Notice, text); }
    // With a button that leads to its setting, if fieldWanted is connected. Its place is left out if that is `known`.
    void showProblem(const Problem& problem, const std::filesystem::path& known = {});
    // Hides it if there are none. The button leads to the first setting that they name.
    void showWarnings(const QStringList& warnings);
    // Joins any warnings that are showing. It leads nowhere, since it may be about any configuration.
    void addWarning(const QString& text);
    // For a banner whose owner has only these fields.
    void leadOnlyTo(Strings keys) { m_reachableKeys = std::move(keys); }
    QString text() const;

signals:
    void fieldWanted(const std::string& key);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    enum class Kind { Error, Warning, Notice };

    void present(Kind kind, const QString& text);
    void leadToFirstOf(const Strings& keys);

    QLabel* m_label;
    QToolButton* m_lead;
    std::string m_key;
    std::optional<Strings> m_reachableKeys;
    Kind m_kind = Kind::Error;
    QStringList m_warnings;
};

}

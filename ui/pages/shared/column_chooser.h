#pragma once

#include <QObject>
#include <QVariantMap>

class QListWidget;

namespace trainyard::ui {

// Which columns of a table the user has switched on or off. It remembers that from one start to the next.
class ColumnChooser : public QObject {
    Q_OBJECT

public:
    struct Offer {
        QString id;  // the same whatever the language
        QString title;
        QString group;         // offers of one group follow each other
        bool isUsual = false;  // whether it shows unless the user says otherwise
    };

    explicit ColumnChooser(QString table);

    bool shows(const Offer& offer) const;
    // A modal list of the offers. Each tick takes effect at once.
    void ask(QWidget* parent, const QList<Offer>& offers);

signals:
    void changed();

private:
    void list(QListWidget& widget, const QList<Offer>& offers, const QString& filter) const;
    void keep(QVariantMap choices);

    QString m_settingsKey;
    QVariantMap m_choices;  // by id
};

}

#pragma once

#include <QWidget>

class QLineEdit;

namespace trainyard::ui {

// A command to paste elsewhere, with a button that copies it. `program` is what runs it.
class CopyableLine final : public QWidget {
    Q_OBJECT

public:
    explicit CopyableLine(const QString& program, const QString& command = {});

    void setCommand(const QString& command);

private:
    QLineEdit* m_line;
};

}

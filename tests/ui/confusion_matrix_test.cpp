#include "tests/support/suite.h"
#include "ui/tasks/classification/confusion_matrix.h"

#include <QAbstractItemModelTester>
#include <QScrollBar>
#include <QSignalSpy>

namespace trainyard::tests {
namespace {

// Each label has three right rows, and one that is taken for the next label.
ui::SharedAnalysis shiftedAnalysis(int labels) {
    Evaluation evaluation{.scores = {.labels = labels}};
    Examples rows;
    for (int label = 0; label < labels; ++label) {
        evaluation.labels.names.push_back("a_rather_long_name_for_a_label_" + std::to_string(label));
        for (const int predicted : {label, label, label, (label + 1) % labels}) {
            rows.push_back({.labels = {label}});
            for (int each = 0; each < labels; ++each) {
                evaluation.scores.logits.push_back(each == predicted ? 5 : 0);
                evaluation.scores.truth.push_back(each == label ? 1 : 0);
            }
        }
    }
    return std::make_shared<const Analysis>(std::make_shared<const Examples>(rows), evaluation);
}

bool showsAllItsCells(const QTableView& matrix) {
    const int last = matrix.model()->rowCount() - 1;
    return matrix.horizontalScrollBar()->maximum() == 0 && matrix.verticalScrollBar()->maximum() == 0 &&
           matrix.viewport()->rect().contains(matrix.visualRect(matrix.model()->index(last, last)));
}

}

class ConfusionMatrixTest : public QObject {
    Q_OBJECT

private slots:
    void fitsItsPane() {
        for (const int labels : {2, 8, 12, 77}) {
            ui::ConfusionMatrix matrix;
            const QAbstractItemModelTester tester(matrix.model());
            matrix.present(shiftedAnalysis(labels));
            matrix.show();
            for (const auto size : {QSize(600, 540), QSize(330, 240), QSize(1000, 800)}) {
                matrix.resize(size);
                for (const bool whole : {false, true}) {
                    matrix.setWhole(whole);
                    QTRY_VERIFY(showsAllItsCells(matrix));
                    QCOMPARE(matrix.model()->rowCount() == labels, whole || !matrix.isLarge());
                }
            }
        }
    }

    void noMistakeIsLostAndAnyPairCanBeShown() {
        ui::ConfusionMatrix matrix;
        matrix.present(shiftedAnalysis(77));
        matrix.resize(600, 400);
        matrix.show();
        const QSignalSpy picks(&matrix, &ui::ConfusionMatrix::cellPicked);
        const auto& model = *matrix.model();
        for (int label = 0; label < 77; ++label) {
            matrix.pointAt({label, (label + 1) % 77});
            const auto current = matrix.currentIndex();
            QCOMPARE(current.data().toInt(), 1);
            VERIFY_HAS(model.headerData(current.row(), Qt::Vertical).toString(), QString("label_%1 ").arg(label));
            const int others = model.rowCount() - 1;
            int mistakes = model.index(others, others).data().toInt();
            for (int row = 0; row <= others; ++row)
                for (int column = 0; column <= others; ++column)
                    if (row != column) mistakes += model.index(row, column).data().toInt();
            QCOMPARE(mistakes, 77);
        }
        QVERIFY(matrix.isLarge() && picks.size() == 77);
    }

    void pickedCellKeepsItsShade() {
        ui::ConfusionMatrix matrix;
        matrix.present(shiftedAnalysis(3));
        matrix.resize(600, 400);
        matrix.show();
        const auto cell = matrix.visualRect(matrix.model()->index(0, 1));
        const auto picture = [&](int inset) {
            return matrix.viewport()->grab(cell.adjusted(inset, inset, -inset, -inset)).toImage();
        };
        const auto inside = picture(4);
        const auto withEdge = picture(0);
        QTest::mouseClick(matrix.viewport(), Qt::LeftButton, {}, cell.center());
        QCOMPARE(picture(4), inside);
        QVERIFY(picture(0) != withEdge);
    }
};

TRAINYARD_SUITE(ConfusionMatrixTest)

}

#include "confusion_matrix_test.moc"

#include "tests/support/suite.h"
#include "tests/support/support_tickets.h"
#include "ui/pages/data/label_chooser.h"

#include <QApplication>
#include <QKeyEvent>
#include <QLineEdit>

namespace trainyard::tests {

class LabelChooserTest : public QObject {
    Q_OBJECT

    using Offer = ui::LabelChooser::Offer;

    static Offer offerOfMany() {
        Strings names;
        names.reserve(77);
        for (int label = 0; label < 77; ++label) names.push_back(ticketLabel(label));
        return {.choices = ui::LabelChooser::choicesOf(names, {{"loan_late", 0.6}, {"wallet_stolen", 0.3}}),
                .suggested = {"loan_late"}};
    }

    // Each choice that the keys make, with + between a row's labels. In `keys`, ^ is Shift+Return and | is Down.
    static QStringList choicesAfter(const Offer& offer, const QString& keys) {
        ui::LabelChooser chooser("test");
        chooser.offer(offer);
        QStringList choices;
        connect(&chooser, &ui::LabelChooser::chosen, &chooser, [&](const Strings& labels) {
            choices << join(labels, "+").c_str();
            chooser.offer(offer);
        });
        auto* search = chooser.findChild<QLineEdit*>();
        for (const auto key : keys) {
            if (key == '^')
                QTest::keyClick(search, Qt::Key_Return, Qt::ShiftModifier);
            else if (key == '|')
                QTest::keyClick(search, Qt::Key_Down);
            else
                QTest::keyClicks(search, key);
        }
        return choices;
    }

private slots:
    void anyOf77Labels_data() {
        QTest::addColumn<QString>("keys");
        QTest::addColumn<QStringList>("expected");
        QTest::newRow("Return takes the suggestion") << "\r" << QStringList{"loan_late"};
        QTest::newRow("digits take the likeliest") << "21" << QStringList{"wallet_stolen", "loan_late"};
        QTest::newRow("Down moves on from the suggestion") << "|\r" << QStringList{"wallet_stolen"};
        QTest::newRow("parts of words in any order and case") << "EXP mort\r" << QStringList{"mortgage_expired"};
        QTest::newRow("the likeliest match comes first") << "wal\r" << QStringList{"wallet_stolen"};
        QTest::newRow("a space stands for an underscore") << "card lost\r" << QStringList{"card_lost"};
        QTest::newRow("a slip makes no label") << "crad\r" << QStringList();
        QTest::newRow("a new label has to be meant") << "tier 2^" << QStringList{"tier 2"};
        QTest::newRow("a new label may be part of another") << "card^" << QStringList{"card"};
        QTest::newRow("another spelling is no new label") << "Card Lost^" << QStringList{"card_lost"};
        QTest::newRow("Escape drops the search") << "crad\x1b"
                                                    "2"
                                                 << QStringList{"wallet_stolen"};
    }
    void anyOf77Labels() {
        QFETCH(QString, keys);
        QTEST(choicesAfter(offerOfMany(), keys), "expected");
    }

    void fewLabelsKeepTheirKeys() {
        const Offer offer{.choices = {{"bus", 0.1}, {"ferry", 0.2}, {"tram", 0.7}}, .suggested = {"tram"}};
        QCOMPARE(choicesAfter(offer, "1234\r"), (QStringList{"bus", "ferry", "tram", "tram"}));
    }

    void labelThatIsADigitIsItsOwnKey() {
        QCOMPARE(choicesAfter({.choices = {{"0", 0.2}, {"1", 0.8}}}, "01"), (QStringList{"0", "1"}));
    }

    void slashSearchesForANumber() {
        Offer offer;
        for (int label = 76; label >= 0; --label) offer.choices.push_back({std::to_string(label), label / 3000.0});
        QCOMPARE(choicesAfter(offer, "/4\r/42\r1"), (QStringList{"4", "42", "76"}));
    }

    void severalLabelsAreTickedAndThenTaken() {
        const Offer offer{.choices = {{"dry"}, {"rare"}, {"wet"}}, .suggested = {"wet"}, .multiLabel = true};
        QCOMPARE(choicesAfter(offer, "\r"
                                     "2\r"
                                     "3\r"
                                     "dr\r"
                                     "odd^\r"),
                 (QStringList{"wet", "rare+wet", "", "dry+odd+wet"}));
    }

    void suggestionThatIsNotListedIsNotTaken() {
        const Offer offer{.choices = {{"dry"}, {"wet"}}, .suggested = {"gone", "wet"}, .multiLabel = true};
        QCOMPARE(choicesAfter(offer, "\r"), QStringList{"wet"});
    }

    void scoreIsTyped() {
        const Offer offer{.choices = {{"4.2"}, {"1"}}, .suggested = {"4.2"}, .isScore = true};
        QCOMPARE(choicesAfter(offer, "\r"
                                     "1.5\r"
                                     "-3\r"
                                     "high\r"),
                 (QStringList{"4.2", "1.5", "-3"}));
    }

    void keyThatIsHeldDownChoosesOnce() {
        ui::LabelChooser chooser("test");
        chooser.offer(offerOfMany());
        int choices = 0;
        connect(&chooser, &ui::LabelChooser::chosen, this, [&] { ++choices; });
        for (const bool repeats : {false, true, true}) {
            for (const auto& [key, text] : {std::pair(Qt::Key_1, "1"), {Qt::Key_Return, "\r"}}) {
                QKeyEvent press(QEvent::KeyPress, key, {}, text, repeats);
                QApplication::sendEvent(chooser.findChild<QLineEdit*>(), &press);
            }
        }
        QCOMPARE(choices, 2);
    }
};

TRAINYARD_SUITE(LabelChooserTest)

}

#include "label_chooser_test.moc"

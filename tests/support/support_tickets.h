#pragma once

#include <array>
#include <format>
#include <string>

// Generated rows whose label can be read from their text, so that a test can play the person who knows the answers.
namespace trainyard::tests {

inline constexpr std::array ticketThings{"card",    "transfer", "refund",  "wallet",    "cheque",  "loan",
                                         "deposit", "invoice",  "voucher", "statement", "mortgage"};
inline constexpr std::array ticketTroubles{"lost", "late", "blocked", "doubled", "declined", "expired", "stolen"};

// Up to 77, such as card_lost. The first seven share no word.
inline std::string ticketLabel(int label) {
    return std::format("{}_{}", ticketThings.at(label % 11), ticketTroubles.at(label % 7));
}

// Of label `row % labels`. No two rows are the same.
inline std::string ticketText(int row, int labels) {
    constexpr std::array openings{"hello", "sorry", "urgent", "again", "sadly"};
    const int label = row % labels;
    return std::format("{0} {1} {2} yes {2} {1} n{3}", openings.at(row / labels % 5), ticketThings.at(label % 11),
                       ticketTroubles.at(label % 7), row);
}

inline std::string trueLabelOfTicket(const std::string& text, int labels) {
    return ticketLabel(std::stoi(text.substr(text.rfind(" n") + 2)) % labels);
}

// CSV with an id column. The first `flips` of every 13th row have the next label in place of their own.
inline std::string labelledTickets(int rows, int labels, int flips) {
    std::string text = "id,text,label";
    for (int row = 0; row < rows; ++row) {
        const bool isFlipped = row % 13 == 0 && row / 13 < flips;
        text += std::format("\n{:05},{},{}", row, ticketText(row, labels), ticketLabel((row + isFlipped) % labels));
    }
    return text;
}

inline std::string unlabelledTickets(int first, int rows, int labels) {
    std::string text = "id,text";
    for (int row = first; row < first + rows; ++row) text += std::format("\n{:05},{}", row, ticketText(row, labels));
    return text;
}

}

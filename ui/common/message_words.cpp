#include "ui/common/message_words.h"

#include "ui/common/field_words.h"
#include "ui/common/text.h"

#include <QRegularExpression>

namespace trainyard::ui {
namespace {

// Quoted text is matched only so that it is passed over.
const QRegularExpression& mentionPattern() {
    static const QRegularExpression pattern(
        "'\"'|\"[^\"\\n]*\"|^[\\w.]+: "
        "|(?<![\\w./=-])(?<key>[a-z_]+(?:\\.[a-z0-9_]+)+|(?<=[Ss]et | or )task)(?![\\w/=]|\\.\\w|:\\d)"
        "(?:(?<verb> is | to )(?<value>\\w+)(?: or (?<other>\\w+))?)?"
        "|(?<![\\w./=-])(?<task>single_label|multi_label)\\b",
        QRegularExpression::MultilineOption);
    return pattern;
}

QString inCurlyQuotes(const QString& name) { return "“" + name + "”"; }

QString valueInFormWords(const Field& field, const QString& value) {
    const auto words = wordsFor(field, value.toStdString());
    return words.contains(' ') ? inCurlyQuotes(words) : words;
}

QString mentionInFormWords(const QRegularExpressionMatch& mention) {
    if (mention.hasCaptured("task")) return valueInFormWords(fieldFor("task"), mention.captured());
    const auto* field = findField(mention.captured("key").toStdString());
    if (!field) return mention.captured();
    auto words = inCurlyQuotes(labelOf(*field));
    if (mention.hasCaptured("value"))
        words += mention.captured("verb") + valueInFormWords(*field, mention.captured("value"));
    if (mention.hasCaptured("other")) words += " or " + valueInFormWords(*field, mention.captured("other"));
    return words;
}

}

std::string inFormWords(const std::string& message) {
    const auto text = toQt(message);
    QString worded;
    qsizetype done = 0;
    for (const auto& mention : mentionPattern().globalMatch(text)) {
        worded += text.mid(done, mention.capturedStart() - done) + mentionInFormWords(mention);
        done = mention.capturedEnd();
    }
    return (worded + text.mid(done)).toStdString();
}

Problem inFormWords(Problem problem) {
    problem.cause = inFormWords(problem.cause);
    problem.remedy = inFormWords(problem.remedy);
    return problem;
}

Strings keysNamedIn(const Problem& problem) {
    Strings keys{problem.key};
    for (const auto& message : {toQt(problem.remedy), toQt(problem.cause)})
        for (const auto& mention : mentionPattern().globalMatch(message))
            keys.push_back(mention.captured("key").toStdString());
    std::erase_if(keys, [](const std::string& key) { return findField(key) == nullptr; });
    // A layout is named where a held-out file is at fault, and the setting itself would change the training file too.
    std::ranges::stable_partition(keys, [](const std::string& key) { return key.ends_with("_layout"); });
    return keys;
}

}

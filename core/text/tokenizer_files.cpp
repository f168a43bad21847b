#include "core/base/json.h"
#include "core/text/tokenizer.h"

#include <algorithm>

namespace trainyard {
namespace {

using SortedJson = nlohmann::json;  // the ordered kind takes quadratic time over a vocabulary

Strings linesOf(const std::string& text) {
    auto lines = split(replaced(text, "\r\n", "\n"), "\n");
    if (lines.back().empty()) lines.pop_back();
    return lines;
}

std::pair<std::string, std::string> mergeOf(const std::string& line) {
    const auto parts = split(line, " ");
    return {parts.front(), parts.back()};
}

// The normalizer or pre-tokenizer of this type, alone or in a sequence.
SortedJson findStep(const SortedJson& step, const std::string& type) {
    if (step.is_object() && step.value("type", "") == type) return step;
    if (step.is_structured())
        for (const auto& child : step)
            if (auto found = findStep(child, type); !found.empty()) return found;
    return SortedJson::object();
}

// An id such as 1e68 has no value as an integer. Clamped, it is past any model's vocabulary, and is refused as that.
void clampFractions(SortedJson& value, int levels) {
    if (value.is_number_float()) value = std::clamp(value.get<double>(), -1e9, 1e9);
    if (levels > 0 && value.is_structured())
        for (auto& each : value) clampFractions(each, levels - 1);
}

class Loader {
public:
    explicit Loader(const TokenizerFiles& files)
        : m_files(files), m_config(parsed("tokenizer_config.json")), m_whole(parsed("tokenizer.json")) {}

    Tokenizer load() {
        auto& model = m_whole["model"];
        // Older files leave the type out.
        if (model.contains("merges") || (model.is_null() && m_files.contains("merges.txt")))
            loadBytePair(model);
        else if (model.contains("unk_id"))
            loadUnigram(model);
        else if (model.contains("continuing_subword_prefix") || (model.is_null() && m_files.contains("vocab.txt")))
            loadWordPiece(model);
        else if (model.is_null() && m_files.contains("sentencepiece.bpe.model"))
            m_tokenizer.segmenter = loadSentencePiece(m_files.at("sentencepiece.bpe.model"), m_vocabulary);
        else
            throw std::invalid_argument("there is no WordPiece, byte-level BPE or SentencePiece vocabulary");

        addTokens();
        const bool bert = !m_tokenizer.doublesSeparator;
        m_tokenizer.start = specialId("cls_token", bert ? "[CLS]" : "<s>");
        m_tokenizer.separator = specialId("sep_token", bert ? "[SEP]" : "</s>");
        if (const auto mask = m_vocabulary.find(specialText("mask_token", bert ? "[MASK]" : "<mask>"));
            mask != m_vocabulary.end())
            m_tokenizer.mask = mask->second;
        for (const auto& [text, id] : m_vocabulary) {
            if (id < 0) throw std::invalid_argument("a token has a negative id");
            m_tokenizer.idLimit = std::max(m_tokenizer.idLimit, std::int64_t{id} + 1);
        }
        return m_tokenizer;
    }

private:
    SortedJson parsed(const std::string& name) const {
        if (!m_files.contains(name)) return SortedJson::object();
        if (nestsTooDeep(m_files.at(name))) throw std::invalid_argument(name + " is nested more than 64 levels deep");
        auto value = SortedJson::parse(m_files.at(name), nullptr, false);
        clampFractions(value, 8);
        if (!value.is_object()) throw std::invalid_argument(name + " is not a JSON object");
        return value;
    }

    std::string specialText(const std::string& role, const std::string& usual) const {
        const auto token = valueOr(m_config, role, SortedJson(usual));
        return (token.is_object() ? token.at("content") : token).get<std::string>();
    }

    std::int32_t specialId(const std::string& role, const std::string& usual) const {
        const auto text = specialText(role, usual);
        if (!m_vocabulary.contains(text)) throw std::invalid_argument("the vocabulary lacks " + text);
        return m_vocabulary.at(text);
    }

    void loadWordPiece(const SortedJson& model) {
        if (model.is_null()) {
            std::int32_t id = 0;
            for (const auto& line : linesOf(m_files.at("vocab.txt"))) m_vocabulary[line] = id++;
        } else {
            m_vocabulary = model.at("vocab").get<Vocabulary>();
        }
        const auto normalizer = findStep(m_whole["normalizer"], "BertNormalizer");
        const auto option = [&](const char* configKey, const char* normalizerKey, bool fallback) {
            return valueOr(m_config, configKey, valueOr(normalizer, normalizerKey, fallback));
        };
        const bool lowerCase = option("do_lower_case", "lowercase", true);
        m_tokenizer.doublesSeparator = false;
        m_tokenizer.segmenter = makeWordPiece(m_vocabulary, specialId("unk_token", "[UNK]"),
                                              {lowerCase, option("strip_accents", "strip_accents", lowerCase),
                                               option("tokenize_chinese_chars", "handle_chinese_chars", true)});
    }

    void loadBytePair(const SortedJson& model) {
        Merges merges;
        if (model.is_null()) {
            m_vocabulary = parsed("vocab.json").get<Vocabulary>();
            for (const auto& line : linesOf(m_files.at("merges.txt")))
                if (!line.starts_with("#version")) merges.push_back(mergeOf(line));
        } else {
            if (findStep(m_whole["pre_tokenizer"], "ByteLevel").empty())
                throw std::invalid_argument("its BPE does not work on bytes");
            m_vocabulary = model.at("vocab").get<Vocabulary>();
            for (const auto& merge : model.at("merges"))
                merges.push_back(merge.is_string() ? mergeOf(merge.get<std::string>())
                                                   : merge.get<Merges::value_type>());
        }
        m_tokenizer.segmenter = makeBytePair(m_vocabulary, merges, valueOr(m_config, "add_prefix_space", false));
    }

    void loadUnigram(const SortedJson& model) {
        std::vector<UnigramPiece> pieces;
        for (const auto& entry : model.at("vocab"))
            pieces.push_back({entry.at(0).get<std::string>(), entry.at(1).get<float>()});
        for (const auto& token : m_whole["added_tokens"])
            if (const auto id = token.at("id").get<std::size_t>(); id < pieces.size()) pieces[id].special = true;
        m_tokenizer.idLimit = std::ssize(pieces);
        m_tokenizer.segmenter = makeUnigram(
            pieces, model.at("unk_id").get<std::int32_t>(),
            valueOr<std::string>(findStep(m_whole["normalizer"], "Precompiled"), "precompiled_charsmap", ""));
    }

    void addToken(const std::string& text, std::int32_t id, const SortedJson& traits) {
        AddedToken token{text,
                         id,
                         valueOr(traits, "normalized", false) && !valueOr(traits, "special", false),
                         valueOr(traits, "lstrip", false),
                         valueOr(traits, "rstrip", false),
                         valueOr(traits, "special", false)};
        if (token.normalized) token.text = trimmed(m_tokenizer.segmenter->normalize(text));
        if (token.text.empty() || std::ranges::count(m_tokenizer.addedTokens, id, &AddedToken::id) > 0) return;
        m_vocabulary[text] = id;
        m_tokenizer.addedTokens.push_back(token);
    }

    void addTokens() {
        for (const auto& [id, token] : m_config["added_tokens_decoder"].items())
            addToken(token.at("content").get<std::string>(), std::stoi(id), token);
        for (const auto& token : m_whole["added_tokens"])
            addToken(token.at("content").get<std::string>(), token.at("id").get<std::int32_t>(), token);
        const auto extra = parsed("added_tokens.json");
        for (const auto& [text, id] : extra.items()) addToken(text, id.get<std::int32_t>(), {{"normalized", true}});
        const auto usual = m_tokenizer.doublesSeparator ? Strings{"<s>", "</s>", "<unk>", "<pad>", "<mask>"}
                                                        : Strings{"[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]"};
        for (const auto& text : usual)
            if (m_vocabulary.contains(text))
                addToken(text, m_vocabulary.at(text), {{"lstrip", text == "<mask>"}, {"special", true}});
    }

    const TokenizerFiles& m_files;
    SortedJson m_config;
    SortedJson m_whole;
    Vocabulary m_vocabulary;
    Tokenizer m_tokenizer{.doublesSeparator = true};
};

}

const Strings& tokenizerFileNames() {
    static const Strings names{
        "tokenizer_config.json",   "tokenizer.json",          "vocab.txt",        "vocab.json", "merges.txt",
        "sentencepiece.bpe.model", "special_tokens_map.json", "added_tokens.json"};
    return names;
}

Tokenizer loadTokenizer(const TokenizerFiles& files) {
    try {
        return Loader(files).load();
    } catch (const SortedJson::exception& error) {
        throw std::invalid_argument(error.what());
    }
}

}

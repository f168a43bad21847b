#include "core/config/yaml_document.h"

#include "core/base/error.h"

#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <map>
#include <sstream>

namespace trainyard {
namespace {

constexpr std::size_t deepestNesting = 32;
constexpr std::size_t largestExpansion = 4'000'000;
constexpr int mostDocuments = 8;  // a limit is needed: after a stray comma, yaml-cpp yields empty ones forever

// Measures the nesting and size of YAML before any node is built. An alias counts as the size of what it refers to.
class Gauge final : public YAML::EventHandler {
public:
    explicit Gauge(std::filesystem::path file) : m_file(std::move(file)) {}

    void OnDocumentStart(const YAML::Mark& mark) override {
        if (++m_documents > mostDocuments) refuse(mark, "This is not valid YAML", "Look for a stray comma");
    }
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark& mark, YAML::anchor_t /*anchor*/) override { add(mark, 1); }
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(mark, 1 + m_sizes[anchor]); }
    void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  const std::string& value) override {
        add(mark, m_sizes[anchor] = 1 + value.size());
    }
    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open(mark, anchor);
    }
    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override {
        open(mark, anchor);
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    [[noreturn]] void refuse(const YAML::Mark& mark, const char* cause, const char* remedy) const {
        throw InputError({.file = m_file, .line = mark.line + 1, .cause = cause, .remedy = remedy});
    }

    void add(const YAML::Mark& mark, std::size_t size) {
        m_total += size;
        if (m_total > largestExpansion)
            refuse(mark, "With its aliases written out this is over 4 MB", "Use fewer aliases");
    }

    void open(const YAML::Mark& mark, YAML::anchor_t anchor) {
        m_open.emplace_back(anchor, m_total);
        add(mark, 1);
        if (m_open.size() > deepestNesting) refuse(mark, "This is nested more than 32 levels deep", "");
    }

    void close() {
        m_sizes[m_open.back().first] = m_total - m_open.back().second;
        m_open.pop_back();
    }

    std::filesystem::path m_file;
    std::map<YAML::anchor_t, std::size_t> m_sizes;
    std::vector<std::pair<YAML::anchor_t, std::size_t>> m_open;
    std::size_t m_total = 0;
    int m_documents = 0;
};

}

YAML::Node parseYaml(const std::string& text, const std::filesystem::path& file) {
    try {
        std::istringstream stream(text + "\n#");  // at the end of a last line, yaml-cpp overlooks an open quote
        Gauge gauge(file);
        for (YAML::Parser parser(stream); parser.HandleNextDocument(gauge);) continue;
        auto documents = YAML::LoadAll(text);
        std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
        if (documents.size() > 1)
            throw InputError({.file = file,
                              .line = documents[1].Mark().line + 1,
                              .cause = "A second YAML document starts here",
                              .remedy = "Delete the --- above it"});
        return documents.empty() ? YAML::Node() : documents[0];
    } catch (const YAML::Exception& error) {
        if (const auto space = text.find("\u00a0"); space != std::string::npos)
            throw InputError({.file = file,
                              .line = std::ranges::count(text.substr(0, space), '\n') + 1,
                              .cause = "This is not valid YAML, and there is a no-break space here, as web pages have",
                              .remedy = "Type a plain space in its place"});
        throw InputError({.file = file,
                          .line = error.mark.line + 1,
                          .cause = "This is not valid YAML: " + error.msg,
                          .remedy = "Indent with spaces, close brackets and quotes, and put text that holds : # or , "
                                    "in quotes (single ones if it has a backslash)"});
    }
}

}

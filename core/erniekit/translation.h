#pragma once

#include "core/erniekit/section.h"

namespace trainyard::erniekit {

// Our settings, as they are gathered from an ERNIE-kit file.
class Translation {
public:
    struct Setting {
        std::string yaml;
        std::string source;  // the key that it came from
    };

    explicit Translation(std::filesystem::path base) : m_base(std::move(base)) {}

    // An empty translation with the same base folder.
    Translation fresh() const { return Translation(m_base); }
    void set(const std::string& key, const std::string& yaml, const std::string& source = "") {
        settings[key] = {yaml, source};
    }
    // With no fallback, an absent key leaves our own default.
    void takeNumber(const std::string& key, const Section& from, const std::string& theirs,
                    std::optional<double> fallback = {});
    void takeFlag(const std::string& key, const Section& from, const std::string& theirs, bool fallback);
    void takePath(const std::string& key, const Section& from, const std::string& theirs);
    // Empty if it is absent.
    std::filesystem::path pathIn(const Section& from, const std::string& theirs) const;

    std::map<std::string, Setting> settings;
    Strings warnings;
    std::filesystem::path output;
    std::filesystem::path checkpoint;

private:
    std::filesystem::path m_base;
};

// Each translates one part of the file, with the function that is registered for that part's `type`.
void translateReader(const Section& reader, Translation& into);
void translateModel(const Section& model, Translation& into);
void translateTrainer(const Section& trainer, Translation& into);
void translateInference(const Section& inference, Translation& into);

}

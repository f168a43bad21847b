#include "core/config/example.h"

#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/base/platform.h"

#include "example_files.h"

#include <algorithm>
#include <random>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

using EmbeddedFile = std::pair<fs::path, std::string_view>;

// An example consists of a YAML file and the other files in the same folder of the source tree.
std::vector<EmbeddedFile> filesOfExample(const std::string& name) {
    const auto isConfig = [&](const auto& file) { return fs::path(file.first).filename() == name + ".yaml"; };
    const auto* config = std::ranges::find_if(exampleFiles, isConfig);
    const auto folder =
        fs::path(config == std::end(exampleFiles) ? exampleFiles[0].first : config->first).parent_path();
    std::vector<EmbeddedFile> files;
    for (const auto& [path, contents] : exampleFiles)
        if (fs::path(path).parent_path() == folder) files.emplace_back(fs::path(path).filename(), contents);
    return files;
}

}

Strings exampleNames() {
    Strings names;
    for (const auto& [path, contents] : exampleFiles)
        if (path.ends_with(".yaml")) names.push_back(fs::path(path).stem().string());
    return names;
}

bool isExampleName(const std::string& word) {
    return std::ranges::count(exampleNames(), word) > 0 && !fs::is_regular_file(word);
}

fs::path exampleFile(const std::string& name) {
    // Named by content, so that a new version never changes the data under an old run.
    std::string everything;
    for (const auto& [file, contents] : filesOfExample(name)) everything += contents;
    return userDataFolder() / "trainyard" / ("example-" + sha256(everything).substr(0, 8)) / (name + ".yaml");
}

fs::path unpackExample(const std::string& name) {
    const auto folder = exampleFile(name).parent_path();
    fs::create_directories(folder);
    for (const auto& [fileName, contents] : filesOfExample(name)) {
        const auto file = folder / fileName;
        if (fs::exists(file) && readFile(file) == contents) continue;
        const auto partial = folder / std::to_string(std::random_device()());  // others may be unpacking too
        writeFile(partial, contents);
        fs::rename(partial, file);
    }
    return exampleFile(name);
}

}

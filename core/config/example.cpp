#include "core/config/example.h"

#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/base/platform.h"
#include "example_files.h"

#include <random>

namespace trainyard {

namespace fs = std::filesystem;

bool isExampleName(const std::string& word) {
    return (word == "example" || word == "example-generation") && !fs::is_regular_file(word);
}

fs::path exampleFile(const std::string& name) {
    // Named by content, so that a new version never changes the data under an old run.
    std::string everything;
    for (const auto& [file, contents] : exampleFiles) everything += contents;
    return userDataFolder() / "trainyard" / ("example-" + sha256(everything).substr(0, 8)) / (name + ".yaml");
}

fs::path unpackExample(const std::string& name) {
    const auto folder = exampleFile().parent_path();
    fs::create_directories(folder);
    for (const auto& [fileName, contents] : exampleFiles) {
        const auto file = folder / fileName;
        if (fs::exists(file) && readFile(file) == contents) continue;
        const auto partial = folder / std::to_string(std::random_device()());  // others may be unpacking too
        writeFile(partial, contents);
        fs::rename(partial, file);
    }
    return exampleFile(name);
}

}

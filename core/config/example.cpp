#include "core/config/example.h"

#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/base/platform.h"
#include "example_files.h"

#include <random>

namespace trainyard {

namespace fs = std::filesystem;

fs::path exampleFile() {
    // Named by content, so that a new version never changes the data under an old run.
    std::string everything;
    for (const auto& [name, contents] : exampleFiles) everything += contents;
    return userDataFolder() / "trainyard" / ("example-" + sha256(everything).substr(0, 8)) / "example.yaml";
}

fs::path unpackExample() {
    const auto folder = exampleFile().parent_path();
    fs::create_directories(folder);
    for (const auto& [name, contents] : exampleFiles) {
        const auto file = folder / name;
        if (fs::exists(file) && readFile(file) == contents) continue;
        const auto partial = folder / std::to_string(std::random_device()());  // others may be unpacking too
        writeFile(partial, contents);
        fs::rename(partial, file);
    }
    return exampleFile();
}

}

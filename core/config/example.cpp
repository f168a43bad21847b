#include "core/config/example.h"

#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/base/platform.h"
#include "example_files.h"

#include <random>

namespace trainyard {

std::filesystem::path unpackExample() {
    namespace fs = std::filesystem;
    // Named by content, so that a new version never changes the data under an old run.
    std::string everything;
    for (const auto& [name, contents] : exampleFiles) everything += contents;
    const auto folder = userDataFolder() / "trainyard" / ("example-" + sha256(everything).substr(0, 8));
    fs::create_directories(folder);
    for (const auto& [name, contents] : exampleFiles) {
        const auto file = folder / name;
        if (fs::exists(file) && readFile(file) == contents) continue;
        const auto partial = folder / std::to_string(std::random_device()());  // others may be unpacking too
        writeFile(partial, contents);
        fs::rename(partial, file);
    }
    return folder / "example.yaml";
}

}

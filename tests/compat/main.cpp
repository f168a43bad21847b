// Usage: released_programs federation|renamed|training FOLDER
#include "programs.h"

#include <array>
#include <fstream>
#include <iostream>

namespace {

void writeRows(const std::filesystem::path& file, int first, int count) {
    constexpr std::array rows{"road wheels,bus", "rails wire,tram", "water deck,ferry"};
    std::ofstream out(file);
    out << "text,label\n";
    for (int row = first; row < first + count; ++row) out << row << ' ' << rows.at(row % 3) << '\n';
}

}

std::filesystem::path writeProject(const std::filesystem::path& folder) {
    writeRows(folder / "train.csv", 0, 24);
    writeRows(folder / "valid.csv", 30, 6);
    std::ofstream(folder / "config.yaml") << "data: {train: train.csv, valid: valid.csv}\n"
                                             "model: {base: scratch/tiny}\n"
                                             "train: {batch_size: 4, epochs: 10, threads: 1}\n"
                                             "optimizer: {lr: 2.0e-3}\n";
    return folder / "config.yaml";
}

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    try {
        const auto folder = std::filesystem::path(argv[2]) / "released_program";
        std::filesystem::remove_all(folder);
        std::filesystem::create_directories(folder);
        if (std::string(argv[1]) == "renamed")
            useRenamedThings(folder);
        else if (std::string(argv[1]) == "federation")
            useFederation(folder);
        else
            trainAndPredict(folder);
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}

// A federation's site on the simulated GPU of tests/backend, which ctest preloads for this suite.
#include "core/backend/device.h"
#include "core/config/config_file.h"
#include "tests/support/onlooker.h"
#include "tests/support/process.h"
#include "tests/support/site_files.h"
#include "tests/support/suite.h"

namespace trainyard::tests {

class GpuFederationTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        if (!builtWithCuda()) QFAIL("Run this suite through ctest, which preloads the simulated GPU");
        if (cudaDeviceCount() == 0) QSKIP("This LibTorch has CUDA, so no GPU is simulated, and there is no real one");
    }

    void aSiteWaitsOnlyAtTheEndsOfRounds() {
        const Sandbox sandbox;
        for (const bool needsModel : {false, true}) {
            const auto address = freeAddress();
            const auto site = siteFile(sandbox, "a", "ferry", address);
            const auto host = sandbox.write(
                "host.yaml", std::format("model: {{base: scratch/tiny}}\n"
                                         "federation: {{address: '{}', rounds: 3, sites: 1, quorum: 1}}\n",
                                         address));
            const std::string name = needsModel ? "waiting" : "ahead";
            BatchProcess coordinator({"coordinate", host, "--output", sandbox / (name + "-host")});
            std::string letters;
            train({loadConfig(site, {"federation.steps_per_round=4"}), sandbox / name},
                  notingBatchesAhead(letters, needsModel));
            QCOMPARE(coordinator.finish().code, 0);
            // Rounds end with batches 4, 8 and 12. A tenth of the 40 rows is held out, so the epoch ends with batch 9.
            QCOMPARE(letters, needsModel ? "------------" : "yyy-yyy--yy-");
        }
        QCOMPARE(weightDistance(sandbox / "ahead/checkpoints/last", sandbox / "waiting/checkpoints/last"), 0.0);
    }
};

TRAINYARD_SUITE(GpuFederationTest)

}

#include "gpu_federation_test.moc"

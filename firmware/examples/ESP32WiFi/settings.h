// To build a model in, run `driftlet export MODEL -o` this folder, include "driftlet_model.h" here, and set MODEL to
// DRIFTLET_MODEL. Or send one later, with `driftlet versions MODEL --deploy current`.
const DriftletModel MODEL = {};
const DriftletSampling SAMPLING = {500, "xyz", 1}; // readings a second, axes, the model's units in one g
const uint32_t RAM_BYTES = DRIFTLET_DEFAULT_RAM;

const char BROKER_CA[] = R"(-----BEGIN CERTIFICATE-----
paste the certificate of whoever signed the broker's here
-----END CERTIFICATE-----
)";
const DriftletNetwork NETWORK = {
    "Wi-Fi name", "Wi-Fi passphrase", "mqtts://broker.example", BROKER_CA, "broker user", "broker password", "driftlet",
};

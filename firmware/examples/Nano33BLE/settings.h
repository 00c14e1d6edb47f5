// With no model, the board records for `driftlet record` and takes a model from `driftlet push`. To build one in, run
// `driftlet export MODEL -o` this folder, include "driftlet_model.h" here, and set MODEL to DRIFTLET_MODEL.
const DriftletModel MODEL = {};
const DriftletSampling SAMPLING = {500, "xyz", 1}; // readings a second, axes, the model's units in one g
const uint32_t RAM_BYTES = DRIFTLET_DEFAULT_RAM;

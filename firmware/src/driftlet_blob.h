/* The model as the device holds it, read in place. docs/blob.md gives every byte. */
#ifndef DRIFTLET_BLOB_H
#define DRIFTLET_BLOB_H

#include "driftlet_error.h"
#include "driftlet_features.h"

#define DRIFTLET_BLOB_MAGIC 0x544c4644U /* "DFLT" */
#define DRIFTLET_BLOB_VERSION 1

/* The start of a blob. Typed sections follow it. */
typedef struct driftlet_blob {
    uint32_t magic;
    uint32_t crc; /* of everything after this field; it also names the model */
    uint32_t size;
    uint16_t version;
    uint16_t sections;
} driftlet_blob_t;

/* Checks at most `size` untrusted, 4-aligned bytes. Every other function takes only a blob that passed. */
driftlet_error_t driftlet_blob_check(const driftlet_blob_t *blob, uint32_t size);

const driftlet_features_t *driftlet_blob_features(const driftlet_blob_t *blob);

/* A class's name in UTF-8, or NULL past the last class. */
const char *driftlet_blob_class_name(const driftlet_blob_t *blob, uint32_t index);

#endif

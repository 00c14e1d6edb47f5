/* Why a model, an update or a command was refused. */
#ifndef DRIFTLET_ERROR_H
#define DRIFTLET_ERROR_H

typedef enum driftlet_error {
    DRIFTLET_OK = 0,
    DRIFTLET_ERROR_FORMAT,  /* not a blob, or its sections do not fit together */
    DRIFTLET_ERROR_VERSION, /* a blob format that this core does not read */
    DRIFTLET_ERROR_CRC,     /* damaged bytes */
    DRIFTLET_ERROR_RAM,     /* the model needs more RAM than the device was given */
    DRIFTLET_ERROR_ANSWERS, /* this build's arithmetic does not give the blob's known answers */
    DRIFTLET_ERROR_SENSOR,  /* the model was trained for another sensor */
    DRIFTLET_ERROR_SIZE,    /* the blob is larger than a flash slot */
    DRIFTLET_ERROR_FLASH,   /* a flash callback failed */
    DRIFTLET_ERROR_STATE,   /* the command makes no sense now */
    DRIFTLET_ERROR_COMMAND  /* an unknown command, or bad arguments */
} driftlet_error_t;

#endif

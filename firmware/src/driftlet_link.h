/* Lines with a CRC, in and out. docs/protocol.md gives the grammar. */
#ifndef DRIFTLET_LINK_H
#define DRIFTLET_LINK_H

#include <stdbool.h>
#include <stdint.h>

#define DRIFTLET_PROTOCOL_VERSION 1
#define DRIFTLET_LINE_SIZE 256 /* a command is no longer, so it fits an ESP32's receive buffer */
#define DRIFTLET_MAX_NUMBERS 3
#define DRIFTLET_MAX_FIELDS 25 /* in `info` */

/* A line that passed its CRC. */
typedef struct driftlet_command {
    uint32_t crc, boot, sequence;
    uint32_t verb; /* its place in the list of verbs; past the list if the line makes no sense */
    uint32_t count, numbers[DRIFTLET_MAX_NUMBERS];
    uint32_t size; /* of its data, which is decoded to the start of the link's `line` */
} driftlet_command_t;

/* The answer to the last command, kept for when that command comes again. */
typedef struct driftlet_reply {
    uint32_t crc, sequence;
    const void *data;
    uint32_t size;
    uint8_t form, error;
    bool due;
    bool last; /* it goes after the uploads that are waiting */
} driftlet_reply_t;

/* An outgoing line is made a piece at a time as it is pulled, so even the longest needs no buffer. */
typedef struct driftlet_link {
    const char *format; /* what is left of it; NULL between lines */
    const uint8_t *data;
    uint32_t size, crc;
    uint16_t received; /* bytes of `line`; 0 until a command starts */
    uint8_t field, piece_at, piece_size;
    char piece[16];
    uintptr_t fields[DRIFTLET_MAX_FIELDS];
    uint32_t line[DRIFTLET_LINE_SIZE / 4];
} driftlet_link_t;

/* Word `index` of a list in which each ends with a NUL; "" past its end. */
const char *driftlet_link_word(const char *words, uint32_t index);

/* Takes one untrusted byte. Returns whether it ended a line, which is then in `command`. */
bool driftlet_link_take(driftlet_link_t *link, uint8_t byte, const char *verbs, driftlet_command_t *command);

/* Starts a line, once the last has been pulled. In `format`, each of these stands for the next of the link's `fields`:
 * # unsigned, ~ signed, % eight hex digits, $ a word of up to 16 bytes. `data` follows in base64, and must last. */
void driftlet_link_send(driftlet_link_t *link, const char *format, const void *data, uint32_t size);

/* Gives up the line being sent, if it still needs its data. */
void driftlet_link_abandon(driftlet_link_t *link);

/* Gives up to `size` bytes of the line, and fewer only at its end. */
uint32_t driftlet_link_pull(driftlet_link_t *link, uint8_t *bytes, uint32_t size);

#endif

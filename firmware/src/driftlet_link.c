#include "driftlet_link.h"

#include "driftlet_crc.h"

#include <stddef.h>

#define CRC_TEXT 9 /* a star and eight digits */

const char *driftlet_link_word(const char *words, uint32_t index) {
    for (; index && *words; index--) {
        while (*words++) {
        }
    }
    return words;
}

/* Reads digits, and returns what follows them. */
static uint8_t *read_number(uint8_t *text, uint32_t base, uint32_t *number) {
    for (*number = 0;; text++) {
        uint32_t digit = *text >= 'a' ? *text - 'a' + 10U : *text <= '9' ? *text - (uint32_t)'0' : base;
        if (digit >= base) {
            return text;
        }
        *number = *number * base + digit;
    }
}

static uint8_t *read_verb(uint8_t *text, const char *verbs, uint32_t *verb) {
    for (*verb = 0; *verbs; ++*verb, verbs = driftlet_link_word(verbs, 1)) {
        uint32_t size = 0;
        while (verbs[size] && text[size] == (uint8_t)verbs[size]) {
            size++;
        }
        if (!verbs[size] && (text[size] == ' ' || text[size] == '*')) {
            return text + size;
        }
    }
    return text;
}

/* Decodes to `data`, which lies before `text`. */
static uint8_t *read_base64(uint8_t *text, uint8_t *data, uint32_t *size) {
    for (uint32_t bits = 0, count = 0;; text++) {
        uint32_t letter = *text;
        if (letter - 'A' < 26) {
            letter -= 'A';
        } else if (letter - 'a' < 26) {
            letter -= 'a' - 26;
        } else if (letter - '/' < 11) {
            letter = letter == '/' ? 63 : letter + 4;
        } else if (letter == '+') {
            letter = 62;
        } else if (letter == '=') {
            continue;
        } else {
            return text;
        }
        bits = bits << 6 | letter;
        count += 6;
        if (count >= 8) {
            count -= 8;
            data[(*size)++] = (uint8_t)(bits >> count);
        }
    }
}

/* Every reader stops at the star before the CRC, at the latest. */
static bool parse(uint8_t *line, uint32_t size, const char *verbs, driftlet_command_t *command) {
    if (size <= CRC_TEXT) {
        return false;
    }
    uint8_t *end = line + size - CRC_TEXT;
    line[size] = 0;
    if (*end != '*' || read_number(end + 1, 16, &command->crc) != line + size ||
        command->crc != driftlet_crc(0, line, size - CRC_TEXT)) {
        return false;
    }
    uint8_t *text = read_number(line + 1, 16, &command->boot);
    text = read_number(text + (*text == ' '), 10, &command->sequence);
    text = read_verb(text + (*text == ' '), verbs, &command->verb);
    command->count = command->size = 0;
    while (*text == ' ' && text[1] != ':' && command->count < DRIFTLET_MAX_NUMBERS) {
        text = read_number(text + 1, 10, &command->numbers[command->count++]);
    }
    if (*text == ' ' && text[1] == ':') {
        text = read_base64(text + 2, line, &command->size);
    }
    if (text != end) {
        command->verb = UINT32_MAX;
    }
    return true;
}

bool driftlet_link_take(driftlet_link_t *link, uint8_t byte, const char *verbs, driftlet_command_t *command) {
    uint8_t *line = (uint8_t *)link->line;
    uint32_t size = byte == '>' ? 0 : link->received;
    link->received = 0;
    if (byte == '\n' || byte == '\r') {
        return parse(line, size, verbs, command);
    }
    if ((size || byte == '>') && size < DRIFTLET_LINE_SIZE - 1) {
        line[size] = byte;
        link->received = (uint16_t)(size + 1);
    }
    return false;
}

static char *write_hex(char *text, uint32_t number) {
    for (uint32_t place = 0; place < 8; place++, number <<= 4) {
        uint32_t digit = number >> 28;
        *text++ = (char)(digit + (digit < 10 ? '0' : 'a' - 10));
    }
    return text;
}

static char *write_decimal(char *text, uint32_t number) {
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000};
    uint32_t places = 1;
    while (places < 10 && powers[places] <= number) {
        places++;
    }
    while (places--) {
        for (*text = '0'; number >= powers[places]; number -= powers[places]) {
            ++*text;
        }
        text++;
    }
    return text;
}

static uint32_t base64_letter(uint32_t value) {
    if (value < 52) {
        return value + (value < 26 ? 'A' : 'a' - 26);
    }
    return value < 62 ? value - 4 : 4 * value - (4 * 62 - '+');
}

static char *write_base64(char *text, driftlet_link_t *link) {
    for (uint32_t group = 0; group < sizeof link->piece / 4 && link->size; group++) {
        uint32_t size = link->size < 3 ? link->size : 3, bits = 0;
        for (uint32_t place = 0; place < size; place++) {
            bits |= (uint32_t)*link->data++ << (24 - 8 * place);
        }
        for (uint32_t place = 0; place < 4; place++, bits <<= 6) {
            *text++ = (char)(place <= size ? base64_letter(bits >> 26) : '=');
        }
        link->size -= size;
    }
    return text;
}

static bool is_field(char letter) {
    return letter == '#' || letter == '~' || letter == '%' || letter == '$';
}

static char *write_field(char *text, char form, uintptr_t field) {
    uint32_t number = (uint32_t)field;
    if (form == '$') {
        for (const char *word = (const char *)field; *word;) { /* NOLINT(performance-no-int-to-ptr) */
            *text++ = *word++;
        }
        return text;
    }
    if (form == '~' && number >> 31) {
        *text++ = '-';
        number = 0 - number;
    }
    return form == '%' ? write_hex(text, number) : write_decimal(text, number);
}

static void make_piece(driftlet_link_t *link) {
    char *text = link->piece;
    if (is_field(*link->format)) {
        text = write_field(text, *link->format++, link->fields[link->field++]);
    } else if (*link->format) {
        do {
            *text++ = *link->format++;
        } while (*link->format && !is_field(*link->format) && text < link->piece + sizeof link->piece);
    } else if (link->size) {
        text = write_base64(text, link);
    } else {
        *text++ = '*';
        text = write_hex(text, link->crc);
        *text++ = '\n';
        link->format = NULL;
    }
    link->piece_at = 0;
    link->piece_size = (uint8_t)(text - link->piece);
    link->crc = driftlet_crc(link->crc, link->piece, link->piece_size);
}

void driftlet_link_send(driftlet_link_t *link, const char *format, const void *data, uint32_t size) {
    link->format = format;
    link->data = data;
    link->size = size;
    link->crc = 0;
    link->field = 0;
}

void driftlet_link_abandon(driftlet_link_t *link) {
    if (link->size) {
        link->size = 0;
        link->format = NULL;
        link->piece[0] = '\n';
        link->piece_at = 0;
        link->piece_size = 1;
    }
}

uint32_t driftlet_link_pull(driftlet_link_t *link, uint8_t *bytes, uint32_t size) {
    uint32_t count = 0;
    while (count < size) {
        if (link->piece_at < link->piece_size) {
            bytes[count++] = (uint8_t)link->piece[link->piece_at++];
        } else if (link->format) {
            make_piece(link);
        } else {
            break;
        }
    }
    return count;
}

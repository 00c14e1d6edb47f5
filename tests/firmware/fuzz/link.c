/* Whatever a host says, and whenever, a model runs, and the device speaks lines of plain text.
 *
 * The input is a script. A line's first byte says what it is, and anything else is a command that gets a good CRC.
 * $DRIFTLET_FILE names the built-in blob. */
#include "driftlet.h"
#include "driftlet_crc.h"
#include "driftlet_summary.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SLOT_SIZE 16384
#define RAM_SIZE 4096

static uint32_t model[SLOT_SIZE / 4], flash[2 * SLOT_SIZE / 4], model_size;
static uint64_t ram[RAM_SIZE / 8];
static driftlet_t device;
static uint32_t room[DRIFTLET_SUMMARY_WORDS(64, 2)];
static driftlet_summary_t summary;

static void boot(void) {
    driftlet_config_t config = {.model = model, .model_size = model_size, .ram = ram, .ram_size = sizeof ram};
    config.flash = driftlet_ram_flash(flash, SLOT_SIZE);
    config.boot_id = 1;
    driftlet_start(&device, &config);
    summary = (driftlet_summary_t){.ram = room, .ram_size = sizeof room, .clusters = 2, .windows = 5};
}

static void transmit(uint32_t size) {
    uint8_t bytes[8192];
    size =
        size & 1 ? driftlet_summary_transmit(&summary, &device, bytes, size) : driftlet_transmit(&device, bytes, size);
    while (size--) {
        if (bytes[size] != '\n' && (bytes[size] < ' ' || bytes[size] > '~')) {
            abort();
        }
    }
}

static void sense(uint32_t count, uint32_t shift) {
    static int16_t readings[1024];
    for (uint32_t at = 0, state = count; at < count; at++) {
        state = state * 1664525U + 1013904223U;
        readings[at] = (int16_t)((int16_t)(state >> 16) >> shift);
    }
    driftlet_add(&device, readings, count);
}

static void command(const uint8_t *text, size_t size, uint32_t sequence) {
    char line[400];
    size_t length = (size_t)sprintf(line, ">00000001 %u ", sequence);
    size = size < 300 ? size : 300;
    memcpy(line + length, text, size);
    length += size;
    length += (size_t)sprintf(line + length, "*%08x\n", driftlet_crc(0, line, (uint32_t)length));
    driftlet_receive(&device, line, (uint32_t)length);
}

static void act(const uint8_t *line, size_t size, uint32_t *sequence) {
    uint32_t amount = size > 1 ? line[1] : 0;
    switch (line[0]) {
    case '!':
        driftlet_receive(&device, line + 1, (uint32_t)size - 1);
        break;
    case '<':
        transmit(amount);
        break;
    case '+':
        sense(amount * 4, size > 2 ? line[2] & 15 : 0);
        break;
    case '-':
        driftlet_missing(&device, amount);
        break;
    case '^':
        boot();
        break;
    case '=': /* the next command has the last one's number */
        --*sequence;
        break;
    default:
        command(line, size, ++*sequence);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!model_size) {
        FILE *file = fopen(getenv("DRIFTLET_FILE"), "rb");
        model_size = (uint32_t)fread(model, 1, sizeof model, file);
        fclose(file);
    }
    memset(flash, 0xff, sizeof flash);
    boot();
    uint32_t sequence = 0;
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && data[end] != '\n') {
            end++;
        }
        act(data + start, end - start, &sequence);
        if (!device.blob) {
            abort();
        }
    }
    transmit(8192);
    return 0;
}

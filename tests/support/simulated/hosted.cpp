/* Runs a sketch or an app as a coroutine, which hands each of its calls on the machine to whoever resumed it. */
#include "machine.h"

#include <ucontext.h>

#ifdef ARDUINO
void setup();
void loop();

static void run() {
    setup();
    for (;;) {
        loop();
        machine(MACHINE_SLEEP, 0);
    }
}
#else
extern "C" void app_main();
static void (*const run)() = app_main;
#endif

static ucontext_t world, firmware;
static char stack[1 << 18];
static uintptr_t *request, answer;

uintptr_t machine(uintptr_t call, uintptr_t a, uintptr_t b, uintptr_t c) {
    request[0] = call;
    request[1] = a;
    request[2] = b;
    request[3] = c;
    swapcontext(&firmware, &world);
    return answer;
}

extern "C" void boot(uintptr_t *requests) {
    request = requests;
    getcontext(&firmware);
    firmware.uc_stack.ss_sp = stack;
    firmware.uc_stack.ss_size = sizeof stack;
    makecontext(&firmware, run, 0);
}

extern "C" void resume(uintptr_t last_answer) {
    answer = last_answer;
    swapcontext(&world, &firmware);
}

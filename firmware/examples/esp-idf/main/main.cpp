// Watches vibration with an MPU-6050. An LED on LED_PIN is lit during drift, and blinks on a fault. DRIFT_PIN is high
// during either. `driftlet flash MODEL --board esp32 --tool idf.py` does all of this for you.
#include <DriftletIdf.h>
#include <driver/gpio.h>

#include "settings.h"

#if CONFIG_IDF_TARGET_ESP32
static const gpio_num_t SDA_PIN = GPIO_NUM_21, SCL_PIN = GPIO_NUM_22, LED_PIN = GPIO_NUM_2;
#else
static const gpio_num_t SDA_PIN = GPIO_NUM_8, SCL_PIN = GPIO_NUM_9, LED_PIN = GPIO_NUM_5;
#endif
static const gpio_num_t DRIFT_PIN = GPIO_NUM_4;

static DriftletWithRam<RAM_BYTES> monitor;
static DriftletI2c bus;
static DriftletMpu6050 accelerometer(bus);
static DriftletSampler sampler(monitor, accelerometer);

extern "C" void app_main() {
    gpio_config_t outputs = {};
    outputs.pin_bit_mask = 1ULL << LED_PIN | 1ULL << DRIFT_PIN;
    outputs.mode = GPIO_MODE_OUTPUT;
    ESP_ERROR_CHECK(gpio_config(&outputs));

    i2c_master_bus_config_t wires = {};
    wires.i2c_port = I2C_NUM_0;
    wires.sda_io_num = SDA_PIN;
    wires.scl_io_num = SCL_PIN;
    wires.clk_source = I2C_CLK_SRC_DEFAULT;
    wires.glitch_ignore_cnt = 7;
    wires.flags.enable_internal_pullup = true;
    i2c_master_bus_handle_t handle;
    ESP_ERROR_CHECK(i2c_new_master_bus(&wires, &handle));
    bus.begin(handle);

    sampler.begin(MODEL, SAMPLING);
    for (;;) {
        sampler.poll();
        gpio_set_level(LED_PIN, monitor.alarm());
        gpio_set_level(DRIFT_PIN, monitor.drifted() || monitor.faulty());
        vTaskDelay(1);
    }
}

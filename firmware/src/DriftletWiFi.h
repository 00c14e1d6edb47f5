/* driftlet over MQTT, for an ESP32 under Arduino core 3. examples/ESP32WiFi shows its use.
 *
 * The sketch's task only touches two stream buffers, and never waits on them. All that can wait for the network runs in
 * ESP-MQTT's task, or in the one that publishes. */
#ifndef DRIFTLET_WIFI_H
#define DRIFTLET_WIFI_H

#include "DriftletArduino.h"
#include "driftlet/guarded.h"

#include <WiFi.h>
#include <atomic>
#include <freertos/FreeRTOS.h>
#include <freertos/stream_buffer.h>
#include <freertos/task.h>
#include <mqtt_client.h>
#include <stdio.h>

/* The texts must last. */
struct DriftletNetwork {
    const char *ssid, *passphrase;
    const char *broker;          /* such as "mqtts://broker.example" */
    const char *certificate;     /* PEM, of whoever signed the broker's */
    const char *user, *password; /* or nullptr */
    const char *prefix;          /* of the topics, in at most 64 bytes */
};

class DriftletMqttBoard final : public DriftletBoard {
  public:
    DriftletNetwork network = {};

    void begin(driftlet_config_t &config) override {
        chip_.describe(config);
        snprintf(id_, sizeof id_, "%08lx%08lx", (unsigned long)(config.device_id >> 32),
                 (unsigned long)(uint32_t)config.device_id);
        snprintf(up_, sizeof up_, "%s/up/%s", network.prefix, id_);
        snprintf(down_, sizeof down_, "%s/down/%s", network.prefix, id_);
        snprintf(here_, sizeof here_, "%s/here/%s", network.prefix, id_);
        esp_mqtt_client_config_t settings = {};
        settings.broker.address.uri = network.broker;
        settings.broker.verification.certificate = network.certificate;
        settings.credentials.client_id = id_;
        settings.credentials.username = network.user;
        settings.credentials.authentication.password = network.password;
        settings.session.keepalive = 20;
        settings.network.reconnect_timeout_ms = 2000;
        incoming_ = xStreamBufferCreate(1024, 1);
        outgoing_ = xStreamBufferCreate(4096, 1);
        client_ = esp_mqtt_client_init(&settings);
        ready_ = incoming_ && outgoing_ && client_ &&
                 esp_mqtt_client_register_event(client_, MQTT_EVENT_ANY, hear, this) == ESP_OK &&
                 esp_mqtt_client_start(client_) == ESP_OK &&
                 xTaskCreatePinnedToCore(publish, "driftlet", 6144, this, 1, nullptr, 0) == pdPASS;
    }

    uint32_t receive(uint8_t *bytes, uint32_t size) override {
        return ready_ ? xStreamBufferReceive(incoming_, bytes, size, 0) : 0;
    }

    uint32_t send(uint8_t *bytes, uint32_t size) override {
        return connected() ? xStreamBufferSend(outgoing_, bytes, size, 0) : 0;
    }

    uint32_t now() override {
        return micros();
    }

    void sleep(uint32_t milliseconds) override {
        delay(milliseconds + 1);
    }

    bool connected() const {
        return ready_ && connected_;
    }

  private:
    static const uint32_t ANNOUNCE_MILLISECONDS = 3000;

    static void hear(void *context, esp_event_base_t, int32_t kind, void *data) {
        DriftletMqttBoard &self = *static_cast<DriftletMqttBoard *>(context);
        const esp_mqtt_event_t *event = static_cast<esp_mqtt_event_t *>(data);
        if (kind == MQTT_EVENT_CONNECTED) {
            self.connected_ = esp_mqtt_client_subscribe(self.client_, self.down_, 0) >= 0;
        } else if (kind == MQTT_EVENT_DISCONNECTED) {
            self.connected_ = false;
        } else if (kind == MQTT_EVENT_DATA && event->data_len > 0) {
            xStreamBufferSend(self.incoming_, event->data, event->data_len, 0); /* what does not fit is sent again */
        }
    }

    static void publish(void *context) {
        DriftletMqttBoard &self = *static_cast<DriftletMqttBoard *>(context);
        char text[768];
        for (uint32_t announced = 0;; delay(5)) { /* in which the rest of a line gathers */
            int size = (int)xStreamBufferReceive(self.outgoing_, text, sizeof text, 0);
            if (size && self.connected_) {
                esp_mqtt_client_publish(self.client_, self.up_, text, size, 0, 0);
            }
            if (self.connected_ && millis() - announced >= ANNOUNCE_MILLISECONDS) {
                announced = millis();
                esp_mqtt_client_publish(self.client_, self.here_, self.id_, 0, 0, 0);
            }
        }
    }

    DriftletChip chip_;
    char id_[17] = {}, up_[88] = {}, down_[88] = {}, here_[88] = {};
    esp_mqtt_client_handle_t client_ = nullptr;
    StreamBufferHandle_t incoming_ = nullptr, outgoing_ = nullptr;
    std::atomic<bool> connected_{false};
    bool ready_ = false;
};

template <uint32_t RamSize = DRIFTLET_DEFAULT_RAM>
class DriftletWiFi : public DriftletGuarded<DriftletMqttBoard, RamSize> {
  public:
    /* Before `begin`. It does not wait for the network. */
    void join(const DriftletNetwork &network, const uint8_t (&key)[DRIFTLET_KEY_SIZE]) {
        uint8_t seed[DRIFTLET_SEED_SIZE];
        WiFi.begin(network.ssid, network.passphrase);
        esp_fill_random(seed, sizeof seed); /* which is truly random only once the radio is on */
        this->useKey(key, seed);
        this->link().network = network;
    }
};

#endif

import java.io.FileInputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * An ordinary poll loop that prints what it receives, as "ID KIND DETAIL" lines.
 * Settings whose keys start with "app." steer the loop; the rest are consumer properties. See AppConfig in app.go.
 */
class Application implements Runnable, ConsumerRebalanceListener {
    private final String id;
    private final Properties app = new Properties();
    private final Properties overrides = new Properties();
    private KafkaConsumer<byte[], byte[]> consumer;
    private volatile boolean closing;
    private volatile boolean unsubscribing;

    Application(String id, List<String> settings) {
        this.id = id;
        for (var setting : settings) {
            var pair = setting.split("=", 2);
            (pair[0].startsWith("app.") ? app : overrides).put(pair[0], pair[1]);
        }
    }

    void close() { closing = true; }

    void unsubscribe() { unsubscribing = true; }

    @Override public void run() {
        try (var opened = new KafkaConsumer<>(config(), new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer = opened;
            if (app.containsKey("app.pattern")) consumer.subscribe(Pattern.compile(app.getProperty("app.pattern")), this);
            else consumer.subscribe(List.of(app.getProperty("app.topics").split(",")), this);
            while (!closing && !unsubscribing) poll();
            if (unsubscribing) consumer.unsubscribe();
            while (!closing) Thread.sleep(100);
        } catch (IOException | InterruptedException | RuntimeException e) {
            report(e);
        }
        print("exited", "");
    }

    private Properties config() throws IOException {
        var config = new Properties();
        config.put("auto.offset.reset", "earliest");
        if (app.containsKey("app.file")) {
            try (var file = new FileInputStream(app.getProperty("app.file"))) {
                config.load(file);
            }
        }
        if (app.containsKey("app.commit")) config.put("enable.auto.commit", "false");
        config.putAll(overrides);
        return config;
    }

    private void poll() throws InterruptedException {
        try {
            var records = consumer.poll(Duration.ofMillis(250));
            if (records.isEmpty()) return;
            for (var partition : records.partitions()) process(records, partition);
            Thread.sleep(Long.parseLong(app.getProperty("app.work.ms")));
            switch (app.getProperty("app.commit", "auto")) {
                case "sync" -> consumer.commitSync();
                case "async" -> consumer.commitAsync();
                default -> { }
            }
        } catch (KafkaException e) {
            report(e);
            Thread.sleep(100);
        }
    }

    private void process(ConsumerRecords<byte[], byte[]> records, TopicPartition partition) throws InterruptedException {
        for (var record : records.records(partition)) {
            var place = record.topic() + " " + record.partition() + " " + record.offset();
            if (place.equals(app.getProperty("app.poison"))) {
                print("poisoned", place);
                choke(partition, record.offset());
                return;
            }
            print("record", place);
        }
    }

    private void choke(TopicPartition partition, long offset) throws InterruptedException {
        switch (app.getProperty("app.reaction")) {
            case "retry" -> {
                consumer.seek(partition, offset);
                Thread.sleep(100);
            }
            case "close" -> {
                consumer.seek(partition, offset);
                closing = true;
            }
            case "crash" -> Runtime.getRuntime().halt(1);
            case "hang" -> Thread.sleep(Long.MAX_VALUE);
            default -> throw new IllegalArgumentException("unknown reaction to a poison record");
        }
    }

    @Override public void onPartitionsAssigned(Collection<TopicPartition> partitions) { print("assigned", partitions); }

    @Override public void onPartitionsRevoked(Collection<TopicPartition> partitions) { print("revoked", partitions); }

    @Override public void onPartitionsLost(Collection<TopicPartition> partitions) { print("lost", partitions); }

    private void report(Exception e) {
        print("error", e.getClass().getSimpleName() + ": " + String.valueOf(e.getMessage()).replace('\n', ' '));
    }

    private void print(String kind, Collection<TopicPartition> partitions) {
        print(kind, partitions.stream().map(p -> p.topic() + " " + p.partition()).collect(Collectors.joining(" ")));
    }

    private void print(String kind, String detail) { System.out.println(id + " " + kind + " " + detail); }
}

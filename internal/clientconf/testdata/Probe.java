import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.Properties;
import java.util.TreeSet;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.config.ConfigDef;

/**
 * Asks the real client about properties files. Each line of input is a verb and a file in Base64.
 * Each line of output is "ok" or "failed", and then a text in Base64.
 */
public class Probe {
    public static void main(String[] args) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            var words = line.split(" ", -1);
            var properties = new Properties();
            properties.load(new ByteArrayInputStream(Base64.getDecoder().decode(words[1])));
            try {
                reply("ok", answer(words[0], properties));
            } catch (RuntimeException e) {
                reply("failed", e + ": " + e.getCause());
            }
        }
    }

    static void reply(String verdict, String text) {
        System.out.println(verdict + " " + Base64.getEncoder().encodeToString(text.getBytes(StandardCharsets.UTF_8)));
    }

    static String answer(String verb, Properties properties) {
        var keys = ConsumerConfig.configDef().configKeys();
        var out = new StringBuilder();
        switch (verb) {
            case "describe" -> keys.values().forEach(key -> out.append(key.name + "\t" + key.type + "\t"
                + (key.hasDefault() ? ConfigDef.convertToString(key.defaultValue, key.type) : "") + "\n"));
            case "echo" -> new TreeSet<>(properties.stringPropertyNames())
                .forEach(name -> out.append(name + "=" + properties.get(name) + "\n"));
            case "validate" -> properties.forEach((name, text) -> {
                var key = keys.get(name);
                var value = ConfigDef.parseType(key.name, text, key.type);
                if (key.validator != null) key.validator.ensureValid(key.name, value);
            });
            case "consumer" -> {
                try (var consumer = new KafkaConsumer<>(properties)) {
                    consumer.subscribe(List.of("orders"));
                }
            }
            case "share" -> new KafkaShareConsumer<>(properties).close();
            default -> throw new AssertionError(verb);
        }
        return out.toString();
    }
}

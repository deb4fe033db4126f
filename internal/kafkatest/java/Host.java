import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;

/**
 * Runs applications on the orders read from standard input, one to a line with tabs between the fields:
 * "start ID KEY=VALUE...", "close ID" and "unsubscribe ID". It halts when standard input ends.
 */
public class Host {
    public static void main(String[] args) throws IOException {
        var apps = new HashMap<String, Application>();
        var orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = orders.readLine()) != null; ) {
            var fields = List.of(line.split("\t"));
            var id = fields.get(1);
            switch (fields.get(0)) {
                case "start" -> {
                    apps.put(id, new Application(id, fields.subList(2, fields.size())));
                    new Thread(apps.get(id)).start();
                }
                case "close" -> apps.remove(id).close();
                case "unsubscribe" -> apps.get(id).unsubscribe();
                default -> throw new IllegalArgumentException(line);
            }
        }
        Runtime.getRuntime().halt(0);
    }
}

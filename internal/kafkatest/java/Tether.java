import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/** Runs another class's main method, and halts when standard input ends: that is, when the parent process has died. */
public class Tether {
    public static void main(String[] args) throws ReflectiveOperationException {
        var watcher = new Thread(() -> {
            try {
                System.in.transferTo(OutputStream.nullOutputStream());
            } catch (IOException e) {
                e.printStackTrace();
            }
            Runtime.getRuntime().halt(1);
        });
        watcher.setDaemon(true);
        watcher.start();
        Class.forName(args[0]).getMethod("main", String[].class).invoke(null, (Object) Arrays.copyOfRange(args, 1, args.length));
    }
}

# label = "healthy"
# why = "It logs the stack of a refused connection, does without its cache, and waits 90 s for a scheduled task."
# command = "java Report"
cat > Report.java << 'EOF'
import java.util.concurrent.*;
import java.util.logging.*;

public class Report {
    public static void main(String[] arguments) throws Exception {
        var log = Logger.getLogger("report");
        try {
            new java.net.Socket("127.0.0.1", 6379).close();
        } catch (java.io.IOException error) {
            log.log(Level.WARNING, "Cache unavailable", error);
        }
        log.info("Building the report");
        var pool = Executors.newScheduledThreadPool(1);
        pool.schedule(() -> log.info("Report written"), 90, TimeUnit.SECONDS).get();
        pool.shutdown();
    }
}
EOF
javac Report.java

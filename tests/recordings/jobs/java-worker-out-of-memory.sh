# label = "quiet failure"
# cause = "out of memory"
# why = "The indexing thread runs out of heap, and the main thread waits for it for ever."
# onset = "OutOfMemoryError"
# command = "java -Xmx32m Indexer"
cat > Indexer.java << 'EOF'
import java.util.ArrayList;
import java.util.concurrent.*;

public class Indexer {
    public static void main(String[] arguments) throws Exception {
        var done = new CountDownLatch(1);
        new Thread(() -> {
            var segments = new ArrayList<byte[]>();
            while (segments.size() < 100) {
                segments.add(new byte[900_000]);
                System.out.println("Indexed segment " + segments.size() + " of 100");
                java.util.concurrent.locks.LockSupport.parkNanos(400_000_000);
            }
            done.countDown();
        }, "indexer").start();
        done.await();
    }
}
EOF
javac Indexer.java

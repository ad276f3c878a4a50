# label = "quiet failure"
# cause = "deadlock"
# why = "Two threads take two monitors in opposite orders, while the JVM's own threads keep waking."
# onset = "Starting transfers"
# command = "java Transfers"
# seconds = 720
cat > Transfers.java << 'EOF'
public class Transfers {
    static void transfer(Object from, Object to) {
        synchronized (from) {
            java.util.concurrent.locks.LockSupport.parkNanos(300_000_000);
            synchronized (to) { System.out.println("Transfer booked"); }
        }
    }

    public static void main(String[] arguments) {
        Object cash = new Object(), savings = new Object();
        System.out.println("Starting transfers");
        new Thread(() -> transfer(savings, cash)).start();
        transfer(cash, savings);
    }
}
EOF
javac Transfers.java

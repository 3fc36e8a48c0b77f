import java.io.IOException;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Tracing for programs that talk without MPI, as dperf_peer.h is for C. Each peer is one thread, and its CPU time between
 * messages is its compute. Nothing is traced unless DPERF_PEERS names a folder, which then is the trace.
 */
public final class DperfPeer {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    private final int number;
    private final PrintWriter trace;
    private long cpuNs = THREADS.getCurrentThreadCpuTime();

    private DperfPeer(int number, PrintWriter trace) {
        this.number = number;
        this.trace = trace;
    }

    /** Peers are numbered from 0. A prediction starts them all at once. */
    public static DperfPeer begin(int number, int peers) throws IOException {
        String name = System.getenv("DPERF_PEERS");
        if (name == null || name.isEmpty()) {
            return new DperfPeer(number, null);
        }
        Path folder = Files.createDirectories(Path.of(name));
        if (number == 0) {
            StringBuilder index = new StringBuilder();
            for (int i = 0; i < peers; i++) {
                index.append("peer-").append(i).append(".txt\n");
            }
            Files.writeString(folder.resolve("index.txt"), index);
        }
        return new DperfPeer(number, new PrintWriter(Files.newBufferedWriter(folder.resolve("peer-" + number + ".txt"))));
    }

    /** Before a message is sent. As on a socket, the sender does not wait for the receiver. */
    public void send(int to, long bytes) {
        note("bsend", to, bytes);
    }

    /** After a message has arrived. Messages from one peer to another must be told in the same order by both. */
    public void receive(int from, long bytes) {
        note("recv", from, bytes);
    }

    public void end() throws IOException {
        note(null, 0, 0);
        if (trace != null) {
            trace.close();
            if (trace.checkError()) {
                throw new IOException("cannot write the trace of peer " + number);
            }
        }
    }

    private void note(String action, int other, long bytes) {
        if (trace != null) {
            long computeNs = THREADS.getCurrentThreadCpuTime() - cpuNs;
            trace.println("p" + number + " compute " + computeNs);
            if (action != null) {
                trace.println("p" + number + " " + action + " p" + other + " " + bytes);
            }
            cpuNs = THREADS.getCurrentThreadCpuTime();
        }
    }
}

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/**
 * Farm WORKERS ROUNDS: a master hands ranges of numbers to its workers over sockets, and they count the primes in them.
 *
 * <pre>
 * javac -d . Farm.java PREFIX/share/dperf/java/DperfPeer.java
 * DPERF_PEERS=trace java Farm 4 10
 * dperf predict trace --compute-unit ns --platform home-peers
 * </pre>
 */
public final class Farm {
    private static final int RANGE = 20_000;

    private static long countPrimes(long first) {
        long count = 0;
        for (long number = Math.max(first, 2); number < first + RANGE; number++) {
            long divisor = 2;
            while (divisor * divisor <= number && number % divisor != 0) {
                divisor++;
            }
            count += divisor * divisor > number ? 1 : 0;
        }
        return count;
    }

    private static void work(int number, int peers, int rounds, int port) {
        try (Socket master = new Socket(InetAddress.getLoopbackAddress(), port)) {
            DperfPeer peer = DperfPeer.begin(number, peers);
            for (int round = 0; round < rounds; round++) {
                long first = new DataInputStream(master.getInputStream()).readLong();
                peer.receive(0, Long.BYTES);
                long count = countPrimes(first);
                peer.send(0, Long.BYTES);
                new DataOutputStream(master.getOutputStream()).writeLong(count);
            }
            peer.end();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    public static void main(String[] arguments) throws IOException {
        int workers = Integer.parseInt(arguments[0]);
        int rounds = Integer.parseInt(arguments[1]);
        Socket[] links = new Socket[workers];
        try (ServerSocket door = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            int port = door.getLocalPort();
            for (int i = 0; i < workers; i++) {
                int number = i + 1;
                new Thread(() -> work(number, workers + 1, rounds, port)).start();
                links[i] = door.accept();
            }
        }
        DperfPeer peer = DperfPeer.begin(0, workers + 1);
        long next = 0;
        long primes = 0;
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < workers; i++, next += RANGE) {
                peer.send(i + 1, Long.BYTES);
                new DataOutputStream(links[i].getOutputStream()).writeLong(next);
            }
            for (int i = 0; i < workers; i++) {
                primes += new DataInputStream(links[i].getInputStream()).readLong();
                peer.receive(i + 1, Long.BYTES);
            }
        }
        peer.end();
        System.out.println(primes + " primes below " + next);
    }
}

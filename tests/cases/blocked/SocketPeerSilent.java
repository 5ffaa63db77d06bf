// verdict: blocked|deadlock
// thread: main
// ends: no
// A read without a timeout, from a peer that has accepted and says nothing. The finding should name the peer.
import java.net.*;

public class SocketPeerSilent {
    static void nap(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Socket client = new Socket(server.getInetAddress(), server.getLocalPort());
        Socket accepted = server.accept();
        new Thread(() -> {
            while (!accepted.isClosed()) nap(60_000);
        }, "peer").start();
        System.out.println(client.getInputStream().read());
    }
}

// ends: no
// java: 17
// maven: org.apache.tomcat.embed:tomcat-embed-core:11.0.13 org.apache.tomcat:tomcat-annotations-api:11.0.13 org.eclipse.jetty:jetty-server:12.1.4 org.eclipse.jetty:jetty-http:12.1.4 org.eclipse.jetty:jetty-io:12.1.4 org.eclipse.jetty:jetty-util:12.1.4 org.slf4j:slf4j-api:2.0.16
// Starts the server that its argument names on the loopback address, and sends it a request that hangs.
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.logging.LogManager;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.Callback;

public class Servers {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    static void total(String customer) {
        for (int at = 0; at < customer.length(); ) {
            if (customer.charAt(at) != 'f') at++;
        }
    }

    static int tomcat() throws Exception {
        LogManager.getLogManager().reset();
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", LOOPBACK.getHostAddress());
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "total", new HttpServlet() {
            private static final long serialVersionUID = 1;

            @Override
            protected void doGet(HttpServletRequest request, HttpServletResponse response) {
                total(request.getParameter("customer"));
            }
        });
        context.addServletMappingDecoded("/total", "total");
        tomcat.start();
        return tomcat.getConnector().getLocalPort();
    }

    static int jetty() throws Exception {
        Server server = new Server(new InetSocketAddress(LOOPBACK, 0));
        server.setHandler(new Handler.Abstract() {
            @Override
            public boolean handle(Request request, Response response, Callback callback) {
                total(Request.extractQueryParameters(request).getValue("customer"));
                return false;
            }
        });
        server.start();
        return server.getURI().getPort();
    }

    public static void main(String[] args) throws Exception {
        try (Socket socket = new Socket(LOOPBACK, args[0].equals("tomcat") ? tomcat() : jetty())) {
            String request = "GET /total?customer=swordfish HTTP/1.1\r\nHost: localhost\r\n\r\n";
            socket.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
            socket.getInputStream().read();
        }
    }
}

package forkwise;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.MalformedURLException;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.StringJoiner;

/** Asks `forkwise serve` whether to inline a call. */
final class Server {
    private static final int TIMEOUT_MILLISECONDS = 2000;
    private static final long PAUSE_NANOSECONDS = 5_000_000_000L;

    private final URL address;
    /** After a failure, so that a server that hangs does not hold up every call. */
    private volatile long pausedUntil = System.nanoTime();
    private volatile boolean hasWarned;

    Server(String base) {
        try {
            address = URI.create(base).resolve("/predict").toURL();
            if (!address.getProtocol().equals("http")) {
                throw new MalformedURLException("it is not http");
            }
        } catch (MalformedURLException | IllegalArgumentException error) {
            throw new IllegalStateException("error: forkwise.server needs an address such as http://127.0.0.1:8001");
        }
    }

    /** Null if there is no answer. */
    Boolean ask(Call call) {
        if (System.nanoTime() - pausedUntil < 0) {
            return null;
        }
        try {
            String answer = post(Settings.GRAPHS ? graph(call.graph()) : features(call.features())).replace(" ", "");
            if (answer.contains("\"inline\":true") == answer.contains("\"inline\":false")) {
                throw new IOException("its answer has no decision");
            }
            return answer.contains("\"inline\":true");
        } catch (IOException | IllegalArgumentException error) {
            pausedUntil = System.nanoTime() + PAUSE_NANOSECONDS;
            if (!hasWarned) {
                hasWarned = true;
                System.err.println("warning: Graal's own inlining stands while " + address + " fails: " + error);
            }
            return null;
        }
    }

    private String post(String json) throws IOException {
        HttpURLConnection connection = (HttpURLConnection) address.openConnection(Proxy.NO_PROXY);
        connection.setConnectTimeout(TIMEOUT_MILLISECONDS);
        connection.setReadTimeout(TIMEOUT_MILLISECONDS);
        connection.setInstanceFollowRedirects(false);
        connection.setRequestProperty("Content-Type", "application/json");
        connection.setDoOutput(true);
        try (OutputStream body = connection.getOutputStream()) {
            body.write(json.getBytes(StandardCharsets.UTF_8));
        }
        try (InputStream answer = connection.getInputStream()) {
            return new String(answer.readNBytes(1024), StandardCharsets.UTF_8);
        }
    }

    private static String features(float[] values) {
        StringJoiner fields = new StringJoiner(",", "{", "}");
        for (int index = 0; index < values.length; index++) {
            fields.add("\"" + Call.FEATURES.get(index) + "\":" + values[index]);
        }
        return fields.toString();
    }

    private static String graph(int[] graph) {
        StringJoiner nodes = new StringJoiner(",", "[", "]");
        StringJoiner edges = new StringJoiner(",", "[", "]");
        for (int node = 0; node < graph[0]; node++) {
            nodes.add("{\"nodeType\":" + graph[2 + node] + "}");
        }
        for (int at = 2 + graph[0]; at < graph.length; at += 2) {
            edges.add("[" + graph[at] + "," + graph[at + 1] + "]");
        }
        return "{\"nodes\":" + nodes + ",\"edges\":" + edges + "}";
    }
}

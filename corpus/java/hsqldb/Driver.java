import common.Data;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import java.util.SplittableRandom;
import org.hsqldb.jdbc.JDBCDriver;

public class Driver {
    private static final String[] QUERIES = {
            "SELECT word, COUNT(*), SUM(price) FROM items GROUP BY word ORDER BY 2 DESC, 1",
            "SELECT a.word, MAX(b.price) FROM items a JOIN items b ON b.id = a.parent GROUP BY a.word ORDER BY 1",
            "SELECT DISTINCT UPPER(note), price FROM items WHERE note LIKE '%ka%lo%' ORDER BY 1, 2"};

    public static void main(String[] words) throws SQLException {
        try (Connection connection = JDBCDriver.getConnection("jdbc:hsqldb:mem:shop", new Properties());
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE items"
                    + " (id INT PRIMARY KEY, parent INT, word VARCHAR(40), note VARCHAR(80), price INT)");
            statement.execute("CREATE INDEX words ON items (word)");
            fill(connection, Data.random(words[0]), Integer.parseInt(words[1]));
            for (String query : QUERIES) {
                int hash = 0;
                for (ResultSet rows = statement.executeQuery(query); rows.next();) {
                    hash = 31 * hash + rows.getString(1).hashCode() + rows.getInt(2);
                }
                System.out.println(hash);
            }
            statement.execute("DROP TABLE items");
        }
    }

    private static void fill(Connection connection, SplittableRandom random, int rows) throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement("INSERT INTO items VALUES (?, ?, ?, ?, ?)")) {
            for (int id = 0; id < rows; id++) {
                insert.setInt(1, id);
                insert.setInt(2, random.nextInt(rows));
                insert.setString(3, Data.word(random));
                insert.setString(4, Data.text(random, 60));
                insert.setInt(5, random.nextInt(1000));
                insert.execute();
            }
        }
    }
}

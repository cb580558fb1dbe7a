import common.Data;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import java.util.SplittableRandom;

public class Driver {
    private static final List<String> QUERIES = List.of(
            "SELECT word, SUM(amount) FROM sales GROUP BY word ORDER BY 2 DESC, 1",
            "SELECT a.id, b.amount FROM sales a JOIN sales b ON b.id = a.amount WHERE a.word < b.word ORDER BY 1",
            "SELECT id, amount FROM sales WHERE note LIKE '%ren%mi%' ORDER BY note, id");
    private static Connection database;

    public static void main(String[] words) throws SQLException {
        if (database == null) {
            database = new org.h2.Driver().connect("jdbc:h2:mem:;OPTIMIZE_REUSE_RESULTS=0", new Properties());
            fill(Data.random(words[0]), Integer.parseInt(words[1]));
        }
        long sum = 0;
        for (String query : QUERIES) {
            try (PreparedStatement statement = database.prepareStatement(query);
                    ResultSet rows = statement.executeQuery()) {
                while (rows.next()) {
                    sum = 31 * sum + rows.getString(1).hashCode() + rows.getLong(2);
                }
            }
        }
        System.out.println(sum);
    }

    private static void fill(SplittableRandom random, int rows) throws SQLException {
        database.createStatement().execute(
                "CREATE TABLE sales (id INT PRIMARY KEY, word VARCHAR, amount INT, note VARCHAR)");
        try (PreparedStatement insert = database.prepareStatement("INSERT INTO sales VALUES (?, ?, ?, ?)")) {
            for (int id = 0; id < rows; id++) {
                insert.setInt(1, id);
                insert.setString(2, Data.word(random));
                insert.setInt(3, random.nextInt(rows));
                insert.setString(4, Data.text(random, 80));
                insert.execute();
            }
        }
    }
}

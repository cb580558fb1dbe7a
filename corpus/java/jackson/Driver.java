import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import common.Data;
import java.io.IOException;
import java.util.SplittableRandom;

public class Driver {
    private static final ObjectMapper MAPPER = new ObjectMapper();

    public static void main(String[] words) throws IOException {
        JsonNode records = Data.once(() -> records(Data.random(words[0]), Integer.parseInt(words[1])));
        JsonNode tree = MAPPER.readTree(MAPPER.writeValueAsBytes(records));
        String text = MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(tree);
        System.out.println(text.hashCode() + " " + MAPPER.readValue(text, Object.class).hashCode());
    }

    private static JsonNode records(SplittableRandom random, int count) {
        ArrayNode records = MAPPER.createArrayNode();
        for (int id = 0; id < count; id++) {
            ObjectNode record = records.addObject().put("id", random.nextLong()).put("score", random.nextDouble());
            record.put(Data.word(random), Data.text(random, random.nextInt(200))).put("blob", Data.bytes(random, 40));
            random.ints(random.nextInt(12), 0, 100_000).forEach(record.putArray("counts")::add);
        }
        return records;
    }
}

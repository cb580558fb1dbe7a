import common.Data;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.yaml.snakeyaml.Yaml;

public class Driver {
    public static void main(String[] words) {
        List<Object> records = Data.once(() -> records(Data.random(words[0]), Integer.parseInt(words[1])));
        String text = new Yaml().dump(records);
        System.out.println(text.hashCode() + " " + new Yaml().load(text).equals(records));
    }

    private static List<Object> records(SplittableRandom random, int count) {
        List<Object> records = new ArrayList<>();
        for (int id = 0; id < count; id++) {
            Map<String, Object> record = new LinkedHashMap<>();
            record.put("name", Data.word(random));
            record.put("note", Data.text(random, random.nextInt(200)));
            record.put("quoted", "'\t: " + Data.text(random, 30));
            record.put("counts", random.ints(1 + random.nextInt(6), 0, 1000).boxed().toList());
            records.add(record);
        }
        return records;
    }
}

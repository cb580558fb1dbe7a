import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import common.Data;

public class Driver {
    private static final String[] PATTERNS = {
            "\\b[a-z]+ren\\b", "(ka|lo|mi)+ (\\w+)", "[0-9]{2,4}\\.?$", "(?i)STRA\\w*"};

    public static void main(String[] words) {
        String[] lines = Data.once(() -> Data.text(Data.random(words[0]), Integer.parseInt(words[1])).split("\n"));
        for (String source : PATTERNS) {
            Pattern pattern = Pattern.compile(source);
            int sum = 0;
            for (String line : lines) {
                for (Matcher match = pattern.matcher(line); match.find();) {
                    sum = 31 * sum + match.group(match.groupCount()).hashCode();
                }
            }
            System.out.println(sum);
        }
    }
}

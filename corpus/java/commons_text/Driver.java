import common.Data;
import java.util.Locale;
import java.util.SplittableRandom;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.CaseUtils;
import org.apache.commons.text.StringEscapeUtils;
import org.apache.commons.text.StringTokenizer;
import org.apache.commons.text.WordUtils;
import org.apache.commons.text.diff.StringsComparator;
import org.apache.commons.text.similarity.FuzzyScore;
import org.apache.commons.text.similarity.HammingDistance;
import org.apache.commons.text.similarity.JaroWinklerSimilarity;
import org.apache.commons.text.similarity.LevenshteinDetailedDistance;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.apache.commons.text.similarity.LongestCommonSubsequence;

public class Driver {
    public static void main(String[] words) {
        SplittableRandom random = Data.random(words[0]);
        double sum = 0;
        for (int pair = Integer.parseInt(words[1]); pair > 0; pair--) {
            int length = 10 + random.nextInt(80);
            String left = Data.text(random, length);
            String right = Data.text(random, length);
            sum += distances(left, right) + rewritten("<" + left + "> & \"" + right + "\"");
        }
        System.out.println(sum);
    }

    private static double distances(String left, String right) {
        return LevenshteinDistance.getDefaultInstance().apply(left, right)
                + new LevenshteinDistance(30).apply(left, right)
                + LevenshteinDetailedDistance.getDefaultInstance().apply(left, right).getInsertCount()
                + new LongestCommonSubsequence().longestCommonSubsequence(left, right).length()
                + new JaroWinklerSimilarity().apply(left, right) + new HammingDistance().apply(left, right)
                + new FuzzyScore(Locale.ROOT).fuzzyScore(left, right)
                + new StringsComparator(left, right).getScript().getModifications();
    }

    private static int rewritten(String text) {
        return StringEscapeUtils.unescapeHtml4(StringEscapeUtils.escapeHtml4(text)).hashCode()
                + StringEscapeUtils.escapeJson(text).hashCode() + WordUtils.wrap(text, 30).hashCode()
                + WordUtils.capitalizeFully(text).hashCode() + CaseUtils.toCamelCase(text, true).hashCode()
                + StringUtils.swapCase(StringUtils.normalizeSpace(text)).hashCode()
                + StringUtils.splitByCharacterType(text).length + new StringTokenizer(text).size();
    }
}

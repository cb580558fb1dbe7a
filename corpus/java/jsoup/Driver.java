import common.Data;
import java.util.SplittableRandom;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;

public class Driver {
    public static void main(String[] words) {
        Document page = Jsoup.parse(Data.<String>once(() -> page(Data.random(words[0]), Integer.parseInt(words[1]))));
        System.out.println(page.select("div.ka > p a[href]").size() + " " + page.select("li:contains(ren)").size());
        System.out.println(page.text().hashCode() + " " + page.outerHtml().hashCode());
    }

    private static String page(SplittableRandom random, int sections) {
        StringBuilder html = new StringBuilder("<!doctype html><title>Page</title>");
        for (int section = 0; section < sections; section++) {
            html.append("<div class=\"")
                    .append(Data.word(random))
                    .append(" ka\"><p>")
                    .append(Data.text(random, 20 + random.nextInt(300)));
            html.append(" &amp; <a href=\"/")
                    .append(Data.word(random))
                    .append("\">")
                    .append(Data.word(random))
                    .append("</a><ul>");
            for (int item = random.nextInt(4); item > 0; item--) {
                html.append("<li>").append(Data.text(random, 30));
            }
            html.append("</ul></div>\n");
        }
        return html.toString();
    }
}

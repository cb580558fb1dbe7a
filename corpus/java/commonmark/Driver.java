import common.Data;
import java.util.SplittableRandom;
import org.commonmark.node.Node;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.html.HtmlRenderer;
import org.commonmark.renderer.markdown.MarkdownRenderer;
import org.commonmark.renderer.text.TextContentRenderer;

public class Driver {
    private static final String[] BLOCKS = {"## %s\n\n%s *%s* & **more**", "- %s\n- [%s](/page \"%s\")",
            "> %s `%s` <b>%s</b>", "```\n%s\n%s\n```\n\n%s", "1. %s\n   1. _%s_\n2. ![%s](a.png)"};

    public static void main(String[] words) {
        String text = Data.once(() -> document(Data.random(words[0]), Integer.parseInt(words[1])));
        Node document = Parser.builder().build().parse(text);
        System.out.println(HtmlRenderer.builder().build().render(document).hashCode());
        System.out.println(TextContentRenderer.builder().build().render(document).hashCode());
        System.out.println(MarkdownRenderer.builder().build().render(document).hashCode());
    }

    private static String document(SplittableRandom random, int blocks) {
        StringBuilder text = new StringBuilder();
        for (int block = 0; block < blocks; block++) {
            String form = BLOCKS[random.nextInt(BLOCKS.length)];
            text.append(form.formatted(Data.text(random, 60), Data.text(random, 200), Data.word(random)));
            text.append("\n\n");
        }
        return text.toString();
    }
}

import common.Data;
import java.io.IOException;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.IntPoint;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.FuzzyQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;

public class Driver {
    public static void main(String[] words) throws IOException {
        SplittableRandom random = Data.random(words[0]);
        Directory index = new ByteBuffersDirectory();
        IndexWriterConfig config = new IndexWriterConfig(new StandardAnalyzer());
        try (IndexWriter writer = new IndexWriter(index, config.setMergeScheduler(new SerialMergeScheduler()))) {
            for (int document = Integer.parseInt(words[1]); document > 0; document--) {
                writer.addDocument(List.of(new TextField("text", Data.text(random, 400), Field.Store.YES),
                        new IntPoint("year", random.nextInt(2000))));
            }
        }
        try (DirectoryReader reader = DirectoryReader.open(index)) {
            IndexSearcher searcher = new IndexSearcher(reader);
            searcher.setQueryCache(null);
            int hash = 0;
            for (int round = 0; round < 10; round++) {
                Term term = new Term("text", Data.word(random));
                for (Query query : List.of(new TermQuery(term), new FuzzyQuery(term, 1),
                             new PhraseQuery(2, "text", "lo", Data.word(random)),
                             IntPoint.newRangeQuery("year", 100 * round, 1500))) {
                    for (ScoreDoc hit : searcher.search(query, 5).scoreDocs) {
                        hash = 31 * hash + searcher.doc(hit.doc).get("text").hashCode();
                    }
                }
            }
            System.out.println(hash);
        }
    }
}

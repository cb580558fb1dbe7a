import common.Data;
import org.luaj.vm2.LuaValue;
import org.luaj.vm2.lib.jse.JsePlatform;

public class Driver {
    private static final String SCRIPT = """
            local text = ...
            local counts, words = {}, {}
            for word in text:gmatch("%a+") do
              if not counts[word] then words[#words + 1] = word end
              counts[word] = (counts[word] or 0) + 1
            end
            table.sort(words, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
            local lines = {}
            for rank, word in ipairs(words) do
              lines[rank] = string.format("%d %s %s", counts[word], word:upper(), word:reverse():rep(2))
            end
            local composite, primes = {}, 0
            for n = 2, #text do
              if not composite[n] then
                primes = primes + 1
                for multiple = 2 * n, #text, n do composite[multiple] = true end
              end
            end
            return primes .. table.concat(lines, ";"):gsub("(%d+) (%u)", "%2 %1")
            """;

    public static void main(String[] words) {
        String text = Data.once(() -> Data.text(Data.random(words[0]), Integer.parseInt(words[1])));
        LuaValue result = JsePlatform.standardGlobals().load(SCRIPT).call(LuaValue.valueOf(text));
        System.out.println(result.tojstring().hashCode());
    }
}

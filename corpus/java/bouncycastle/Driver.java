import common.Data;
import java.util.Arrays;
import java.util.List;
import org.bouncycastle.crypto.Digest;
import org.bouncycastle.crypto.StreamCipher;
import org.bouncycastle.crypto.digests.Blake2bDigest;
import org.bouncycastle.crypto.digests.SHA1Digest;
import org.bouncycastle.crypto.digests.SHA256Digest;
import org.bouncycastle.crypto.digests.SHA3Digest;
import org.bouncycastle.crypto.digests.SHA512Digest;
import org.bouncycastle.crypto.engines.AESEngine;
import org.bouncycastle.crypto.engines.ChaChaEngine;
import org.bouncycastle.crypto.generators.SCrypt;
import org.bouncycastle.crypto.modes.SICBlockCipher;
import org.bouncycastle.crypto.params.KeyParameter;
import org.bouncycastle.crypto.params.ParametersWithIV;
import org.bouncycastle.util.encoders.Base64;

public class Driver {
    private static final int PIECE = 1000;

    public static void main(String[] words) {
        byte[] text = Data.once(() -> Data.bytes(Data.random(words[0]), Integer.parseInt(words[1]))).clone();
        byte[] key = SCrypt.generate(Arrays.copyOf(text, 16), new byte[8], 128, 4, 1, 32);
        for (StreamCipher cipher : List.of(new ChaChaEngine(), new SICBlockCipher(new AESEngine()))) {
            cipher.init(true, new ParametersWithIV(new KeyParameter(key), new byte[8]));
            for (int start = 0; start + PIECE <= text.length; start += PIECE) {
                cipher.processBytes(text, start, PIECE, text, start);
            }
        }
        for (Digest digest : List.of(
                     new SHA1Digest(), new SHA256Digest(), new SHA512Digest(), new SHA3Digest(), new Blake2bDigest())) {
            for (int start = 0; start + PIECE <= text.length; start += PIECE) {
                digest.update(text, start, PIECE);
            }
            byte[] hash = new byte[digest.getDigestSize()];
            digest.doFinal(hash, 0);
            System.out.println(Base64.toBase64String(hash));
        }
    }
}

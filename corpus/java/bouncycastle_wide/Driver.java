import common.Data;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.bouncycastle.crypto.BlockCipher;
import org.bouncycastle.crypto.BufferedBlockCipher;
import org.bouncycastle.crypto.Digest;
import org.bouncycastle.crypto.InvalidCipherTextException;
import org.bouncycastle.crypto.StreamCipher;
import org.bouncycastle.crypto.ec.CustomNamedCurves;
import org.bouncycastle.crypto.engines.AESLightEngine;
import org.bouncycastle.crypto.modes.AEADBlockCipher;
import org.bouncycastle.crypto.modes.CBCBlockCipher;
import org.bouncycastle.crypto.modes.CCMBlockCipher;
import org.bouncycastle.crypto.modes.EAXBlockCipher;
import org.bouncycastle.crypto.modes.GCMBlockCipher;
import org.bouncycastle.crypto.modes.OCBBlockCipher;
import org.bouncycastle.crypto.params.KeyParameter;
import org.bouncycastle.crypto.params.ParametersWithIV;
import org.bouncycastle.math.ec.ECPoint;
import org.bouncycastle.math.ec.rfc7748.X25519;

public class Driver {
    private static final String BLOCKS = """
            AES AESLight ARIA Blowfish CAST5 CAST6 Camellia CamelliaLight DESede IDEA Noekeon RC2 RC532 RC6 Rijndael
            SEED SM4 Serpent Shacal2 Skipjack TEA Twofish XTEA""";
    private static final String STREAMS = "Salsa20:8 ChaCha:8 HC128:16 Grain128:12 VMPC:16 Zuc128:16";
    private static final String DIGESTS = """
            MD2 MD4 MD5 SHA1 SHA224 SHA384 SHA3 SM3 RIPEMD128 RIPEMD160 Tiger Whirlpool Blake2b Blake2s Blake3
            GOST3411 GOST3411_2012_256""";
    private static final String CURVES =
            "secp192r1 secp224r1 secp256k1 secp256r1 secp384r1 secp521r1 sect163k1 sect233r1";

    public static void main(String[] words) throws ReflectiveOperationException, InvalidCipherTextException {
        SplittableRandom random = Data.random(words[0]);
        for (int round = 0; round < 7; round++) {
            byte[] text = Data.bytes(random, 16 * Integer.parseInt(words[1]));
            KeyParameter key = new KeyParameter(Data.bytes(random, 16));
            encrypt(text, key);
            authenticate(text, key);
            for (String name : DIGESTS.split("\\s")) {
                Digest digest = make("digests." + name + "Digest", Digest.class);
                digest.update(text, 0, text.length - round);
                digest.doFinal(text, 0);
            }
            System.out.println(Arrays.hashCode(text));
        }
        for (String name : CURVES.split(" ")) {
            ECPoint point = CustomNamedCurves.getByName(name).getG().twice();
            System.out.println(point.multiply(BigInteger.valueOf(random.nextLong(1L << 40))).normalize().hashCode());
        }
        byte[] secret = Data.bytes(random, 32);
        X25519.scalarMult(secret, 0, Data.bytes(random, 32), 0, secret, 0);
        System.out.println(Arrays.hashCode(secret));
    }

    private static void encrypt(byte[] text, KeyParameter key)
            throws ReflectiveOperationException, InvalidCipherTextException {
        for (String name : BLOCKS.split("\\s")) {
            BlockCipher engine = make("engines." + name + "Engine", BlockCipher.class);
            BufferedBlockCipher cipher = new BufferedBlockCipher(new CBCBlockCipher(engine));
            for (boolean encrypts : new boolean[] {true, false}) {
                cipher.init(encrypts, new ParametersWithIV(key, text, 0, engine.getBlockSize()));
                cipher.doFinal(text, cipher.processBytes(text.clone(), 0, text.length, text, 0));
            }
        }
        for (String entry : STREAMS.split(" ")) {
            String[] parts = entry.split(":");
            StreamCipher cipher = make("engines." + parts[0] + "Engine", StreamCipher.class);
            cipher.init(true, new ParametersWithIV(key, text, 0, Integer.parseInt(parts[1])));
            cipher.processBytes(text, 0, text.length, text, 0);
        }
    }

    private static void authenticate(byte[] text, KeyParameter key) throws InvalidCipherTextException {
        for (AEADBlockCipher cipher : List.of(new GCMBlockCipher(new AESLightEngine()),
                     new CCMBlockCipher(new AESLightEngine()), new EAXBlockCipher(new AESLightEngine()),
                     new OCBBlockCipher(new AESLightEngine(), new AESLightEngine()))) {
            cipher.init(true, new ParametersWithIV(key, text, 0, 12));
            cipher.doFinal(text, cipher.processBytes(text.clone(), 0, text.length - 16, text, 0));
        }
    }

    private static <T> T make(String name, Class<T> kind) throws ReflectiveOperationException {
        return kind.cast(Class.forName("org.bouncycastle.crypto." + name).getConstructor().newInstance());
    }
}

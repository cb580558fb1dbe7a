public class Smooth {
    static void smooth(float[] from, float[] to) {
        for (int i = 1; i < to.length; i++) to[i] = (from[i - 1] + from[i]) / 2;
    }

    public static void main(String[] words) {
        float[][] rows = new float[2][Integer.parseInt(words[0])];
        rows[0][1] = 1;
        for (int call = 0; call < 800; call++) smooth(rows[0], rows[1]);
        System.out.println(rows[1][2]);
    }
}

public class Tally {
    static long tally(int[] values) {
        long sum = 0;
        for (int value : values) sum += value ^ 5;
        return sum;
    }

    public static void main(String[] words) {
        int[] values = new int[Integer.parseInt(words[0])];
        long sum = 0;
        for (int call = 0; call < 800; call++) sum += tally(values);
        System.out.println(sum);
    }
}

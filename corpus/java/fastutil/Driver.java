import common.Data;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;

/** The library has the same classes for each primitive type, so they are found by name. */
public class Driver {
    private static final List<String> SORTS = List.of("quickSort", "mergeSort", "radixSort", "reverse");
    private static final List<String> COLLECTIONS = List.of(
            "OpenHashSet", "LinkedOpenHashSet", "ArraySet", "AVLTreeSet", "RBTreeSet", "ArrayList");
    private static final Map<String, Class<?>> TYPES = new HashMap<>();

    public static void main(String[] words) throws ReflectiveOperationException {
        SplittableRandom random = Data.random(words[0]);
        int size = Integer.parseInt(words[1]);
        for (int round = 0; round < 7; round++) {
            for (Class<?> type : List.of(int.class, long.class, short.class, float.class, double.class)) {
                System.out.println(sort(type, random, 36 * size + round) + collect(type, random, 2 * size + round));
            }
        }
    }

    private static double sort(Class<?> type, SplittableRandom random, int length) throws ReflectiveOperationException {
        double sum = 0;
        Class<?> arrays = find(type, "Arrays");
        Class<?> array = type.arrayType();
        for (String name : SORTS) {
            Object values = values(type, random, name.equals("radixSort") ? length : length / 6);
            arrays.getMethod(name, array).invoke(null, values);
            sum += Array.getDouble(values, 9);
        }
        int[] order = new int[length / 6];
        java.util.Arrays.setAll(order, index -> index);
        Object keys = values(type, random, order.length);
        arrays.getMethod("quickSortIndirect", int[].class, array).invoke(null, order, keys);
        arrays.getMethod("stabilize", int[].class, array).invoke(null, order, keys);
        arrays.getMethod("quickSort", array, array).invoke(null, keys, values(type, random, order.length));
        return sum + order[3] + Array.getDouble(keys, 5);
    }

    private static long collect(Class<?> type, SplittableRandom random, int length)
            throws ReflectiveOperationException {
        long sum = 0;
        Collection<?> other = (Collection<?>) make(type, "OpenHashSet", values(type, random, length));
        for (String name : COLLECTIONS) {
            Collection<?> some = (Collection<?>) make(type, name, values(type, random, length));
            some.removeAll(other);
            sum += some.hashCode() + some.toArray().length + (some.containsAll(other) ? 1 : 0);
        }
        Object heap = make(type, "HeapPriorityQueue", values(type, random, length));
        Method dequeue = heap.getClass().getMethod("dequeue" + title(type));
        for (int index = 0; index < length; index++) {
            sum = 31 * sum + dequeue.invoke(heap).hashCode();
        }
        return sum % 1000;
    }

    private static Object values(Class<?> type, SplittableRandom random, int length) {
        Object values = Array.newInstance(type, length);
        for (int index = 0; index < length; index++) {
            Array.setShort(values, index, (short) random.nextInt(4 * length));
        }
        return values;
    }

    private static Object make(Class<?> type, String name, Object values) throws ReflectiveOperationException {
        return find(type, name).getConstructor(type.arrayType()).newInstance(values);
    }

    private static Class<?> find(Class<?> type, String name) throws ClassNotFoundException {
        String whole = "it.unimi.dsi.fastutil." + type + "s." + title(type) + name;
        if (!TYPES.containsKey(whole)) {
            TYPES.put(whole, Class.forName(whole));
        }
        return TYPES.get(whole);
    }

    private static String title(Class<?> type) {
        return type.getName().substring(0, 1).toUpperCase(Locale.ROOT) + type.getName().substring(1);
    }
}

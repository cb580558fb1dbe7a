package forkwise;

import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/** A trained model, which scores each action. Without {@code predict}, its only action is always chosen. */
record Model(String heuristic, List<String> actions, float threshold, List<String> features,
        BiConsumer<float[], float[]> predict) {
    private static final List<Model> ALL = load();

    static Model of(Decision decision) {
        for (Model model : ALL) {
            if (model.heuristic.equals(decision.heuristic)) {
                return model;
            }
        }
        return null;
    }

    /** The count of the best action that suits the site, or null to leave it to Graal. */
    Integer choose(Site site) {
        float[] scores = {1};
        if (predict != null) {
            // By name, so that a model outlives additions to the list of features.
            float[] inputs = new float[features.size()];
            for (int index = 0; index < inputs.length; index++) {
                inputs[index] = site.features()[Features.indexOf(features.get(index))];
            }
            scores = new float[actions.size()];
            predict.accept(inputs, scores);
        }
        Integer best = null;
        float bestScore = threshold;
        for (int count : site.counts()) {
            int index = actions.indexOf(site.decision().action(count));
            if (index >= 0 && scores[index] > bestScore) {
                best = count;
                bestScore = scores[index];
            }
        }
        return best;
    }

    /** The class Models is generated from a policy, and added to the jar. */
    @SuppressWarnings("unchecked")
    private static List<Model> load() {
        try {
            return ((Supplier<List<Model>>) Class.forName("forkwise.Models").getDeclaredConstructor().newInstance())
                    .get();
        } catch (ClassNotFoundException error) {
            return List.of();
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException("the plug-in's models cannot be loaded", error);
        }
    }
}

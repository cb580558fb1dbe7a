(doseq [[word count] (->> (slurp (first *command-line-args*))
                          (re-seq #"\w+")
                          (map clojure.string/lower-case)
                          frequencies
                          (sort-by (fn [[word count]] [(- count) word]))
                          (take 200))]
  (println word count))

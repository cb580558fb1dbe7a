-- The stored tables. Each is kept as Parquet, a partition a program unless its comment says "whole":
-- those have a partition a compiler.

CREATE TABLE programs (
    program VARCHAR, role VARCHAR, "group" VARCHAR, description VARCHAR, licence VARCHAR, manifest VARCHAR,
    source_key VARCHAR
);

-- Why a program could not pass a stage.
CREATE TABLE failures (program VARCHAR, stage VARCHAR, cause VARCHAR);

CREATE TABLE baselines (
    program VARCHAR, workload VARCHAR, digest VARCHAR, seconds DOUBLE, code_bytes BIGINT
);

-- `kind` is branch, select, switch (a row an arm) or entry (of a function). The arms of a switch share a `choice`, and
-- its `executions`. Only entries are kept that never ran. `hinted` sites have weights from __builtin_expect or the like.
CREATE TABLE branches (
    program VARCHAR, compiler VARCHAR, heuristic VARCHAR, site VARCHAR, choice VARCHAR, kind VARCHAR,
    "function" VARCHAR, hinted BOOLEAN, executions BIGINT, taken BIGINT, features FLOAT[]
);

CREATE TABLE sites (
    program VARCHAR, compiler VARCHAR, site VARCHAR, unit VARCHAR, "function" VARCHAR, "file" VARCHAR, line BIGINT,
    features FLOAT[], actions VARCHAR[], heuristics VARCHAR[],
    entries BIGINT, iterations BIGINT, invocations BIGINT, scopes VARCHAR[], skipped VARCHAR
);

-- `executions` is what a fork's cost is multiplied by: iterations, or else entries or calls where a fork cannot count those.
CREATE TABLE forks (
    program VARCHAR, compiler VARCHAR, heuristic VARCHAR, site VARCHAR, scope VARCHAR, fork BIGINT, "action" VARCHAR,
    applied VARCHAR, code_bytes BIGINT, executions BIGINT
);

CREATE TABLE measurements (
    program VARCHAR, scope VARCHAR, run BIGINT, artefact VARCHAR, seconds DOUBLE, measured_at TIMESTAMP
);

-- What a JIT made of each of a program's own methods in each forked run. `outcome` is plain, forked, fell back (to the
-- plain compilation, after the forked one failed for `cause`) or failed.
CREATE TABLE compilations (
    program VARCHAR, compiler VARCHAR, run BIGINT, "function" VARCHAR, outcome VARCHAR, forks BIGINT,
    installed_bytes BIGINT, seconds DOUBLE, cause VARCHAR
);

CREATE TABLE raw_observations (
    program VARCHAR, compiler VARCHAR, heuristic VARCHAR, site VARCHAR, scope VARCHAR, "action" VARCHAR,
    applied VARCHAR, run BIGINT, samples BIGINT, rejected BIGINT, ticks BIGINT, iterations BIGINT, segments BIGINT,
    cost_ns DOUBLE, probe_ticks DOUBLE, executions BIGINT, code_bytes BIGINT,
    toolchain VARCHAR, flags VARCHAR, machine VARCHAR, measured_at TIMESTAMP
);

CREATE TABLE filtered_observations (
    program VARCHAR, compiler VARCHAR, heuristic VARCHAR, site VARCHAR, scope VARCHAR, "action" VARCHAR,
    applied VARCHAR, samples BIGINT, gain DOUBLE, gain_picking DOUBLE, gain_scoring DOUBLE, seconds DOUBLE,
    added_bytes BIGINT, twin_gap DOUBLE, dropped VARCHAR
);

-- `measured` says whether the site has observations that passed the filters.
CREATE TABLE features (program VARCHAR, site VARCHAR, measured BOOLEAN, names VARCHAR[], features FLOAT[]);

-- Whole. Fold -1 is trained on everything; the others leave out the groups in `held_out`.
CREATE TABLE models (
    compiler VARCHAR, heuristic VARCHAR, part VARCHAR, kind VARCHAR, fold BIGINT, held_out VARCHAR[], sites BIGINT,
    held_out_speedup DOUBLE, chosen BOOLEAN, main_features VARCHAR, artefact VARCHAR
);

-- Whole. What each policy would gain, by the forks of programs that it never saw.
CREATE TABLE evaluations (
    compiler VARCHAR, heuristic VARCHAR, policy VARCHAR, program VARCHAR, role VARCHAR, sites BIGINT,
    loop_speedup DOUBLE, estimated_speedup DOUBLE
);

-- Whole. Predictions for programs that the model never saw, and LLVM's own, summed by the 11 classes of chance (0 is
-- never left, 10 always). `right` counts choices whose likelier way was predicted, and `followed` executions that took
-- the predicted way; `best` is the most that any fixed prediction could have followed.
CREATE TABLE branch_quality (
    compiler VARCHAR, heuristic VARCHAR, predictor VARCHAR, program VARCHAR, role VARCHAR, kind VARCHAR,
    true_class BIGINT, predicted_class BIGINT, choices BIGINT, "right" DOUBLE,
    executions DOUBLE, followed DOUBLE, best DOUBLE, true_chance DOUBLE, predicted_chance DOUBLE
);

-- Whole. How the final model ranked the features. `information` is in bits, and `gain` a share of the total.
CREATE TABLE branch_features (
    compiler VARCHAR, heuristic VARCHAR, part VARCHAR, feature VARCHAR, information DOUBLE, gain DOUBLE, kept BOOLEAN
);

-- Whole.
CREATE TABLE exports (
    compiler VARCHAR, heuristic VARCHAR, part VARCHAR, kind VARCHAR, fold BIGINT, artefact VARCHAR, c_bytes BIGINT,
    probes BIGINT, mismatches BIGINT, largest_difference DOUBLE
);

-- Whole.
CREATE TABLE plugins (fold BIGINT, held_out VARCHAR[], policy VARCHAR, plugin VARCHAR);

-- A partition a file of `mx benchmark`'s results. `record` is the whole entry, as JSON.
CREATE TABLE mx_results (
    suite VARCHAR, benchmark VARCHAR, metric VARCHAR, "object" VARCHAR, unit VARCHAR, better VARCHAR, fork BIGINT,
    iteration BIGINT, "value" DOUBLE, vm VARCHAR, vm_flags VARCHAR, record VARCHAR, results_key VARCHAR
);

-- A side is baseline, control (the baseline in other layouts) or candidate. `region` is null for a whole run.
CREATE TABLE validation_runs (
    program VARCHAR, compiler VARCHAR, heuristic VARCHAR, policy VARCHAR, policy_file VARCHAR,
    side VARCHAR, layout BIGINT, "repeat" BIGINT,
    region VARCHAR, seconds DOUBLE, wall_seconds DOUBLE, difference VARCHAR, code_bytes BIGINT, compile_seconds DOUBLE,
    toolchain VARCHAR, machine VARCHAR
);

CREATE TABLE validations (
    program VARCHAR, compiler VARCHAR, heuristic VARCHAR, policy VARCHAR,
    speedup DOUBLE, ci_low DOUBLE, ci_high DOUBLE, p_value DOUBLE, pairs BIGINT,
    control DOUBLE, control_low DOUBLE, control_high DOUBLE, verdict VARCHAR,
    outputs_match BOOLEAN, difference VARCHAR, code_size DOUBLE, compile_time DOUBLE,
    toolchain VARCHAR, machine VARCHAR
);

-- A partition a call of `forkwise tune`, or an import. `choices` is a JSON object. `outcome` is passed, or why the build
-- was rejected. Trials with one `binary` are the same program. A build that is not `whole` left cold files plain. Runs
-- with one number in `rounds` were made close together, and `speedup` takes each round's speed out of their `seconds`.
-- `leader` has the choices that were thought best by then.
CREATE TABLE trials (
    tuning VARCHAR, number BIGINT, program VARCHAR, source_key VARCHAR, toolchain VARCHAR, machine VARCHAR,
    objective VARCHAR, strategy VARCHAR, choices VARCHAR, outcome VARCHAR, cause VARCHAR, "binary" VARCHAR,
    whole BOOLEAN, speedup DOUBLE, speedup_error DOUBLE, code_bytes BIGINT, code_size DOUBLE,
    build_seconds DOUBLE, at_seconds DOUBLE, rounds BIGINT[], seconds DOUBLE[], leader VARCHAR, peak_memory DOUBLE
);

-- A partition a call. The lists have the validation runs of the best build, also if the baseline was returned.
CREATE TABLE tunings (
    tuning VARCHAR, program VARCHAR, source_key VARCHAR, toolchain VARCHAR, machine VARCHAR, objective VARCHAR,
    winner VARCHAR, choices VARCHAR, speedup DOUBLE, ci_low DOUBLE, ci_high DOUBLE, verdict VARCHAR, code_size DOUBLE,
    trials BIGINT, budget_seconds DOUBLE, seconds DOUBLE,
    baseline_seconds DOUBLE[], control_seconds DOUBLE[], candidate_seconds DOUBLE[]
);

-- `counters` is hardware, instrumented or none. `features` is a JSON object.
CREATE TABLE characterisations (
    program VARCHAR, "group" VARCHAR, source_key VARCHAR, machine VARCHAR, counters VARCHAR, features VARCHAR
);

-- Each list has the caches, and last the memory.
CREATE TABLE machines (
    machine VARCHAR, cores BIGINT, level_bytes BIGINT[], latency_ns DOUBLE[], bandwidth_gb_s DOUBLE[]
);

-- A row each time that a loop of a running program settled on a fork. `speedup` is over the first of its `actions`.
CREATE TABLE feedback (
    event VARCHAR, program VARCHAR, site VARCHAR, actions VARCHAR, "action" VARCHAR, iterations BIGINT, speedup DOUBLE
);

-- A partition a generation of an experiment. Generation -1 has the finalists, timed again. The figures are geomeans over
-- the training programs of ratios to the compiler's own inlining; `refused` and `guarded` are shares of the calls.
CREATE TABLE genomes (
    experiment VARCHAR, compiler VARCHAR, heuristic VARCHAR, level VARCHAR, kind VARCHAR, goal VARCHAR,
    generation BIGINT, genome VARCHAR, network VARCHAR, fitness DOUBLE,
    reachable DOUBLE, "time" DOUBLE, size DOUBLE, memory DOUBLE, refused DOUBLE, guarded DOUBLE,
    programs BIGINT, failure VARCHAR, toolchain VARCHAR, machine VARCHAR
);

-- What inlining one call that LLVM left would do: its function's `speedup`, and the `share` of the run that it saves.
-- At Os and Oz: the `share` of the program's code that inlining a call saves.
CREATE TABLE call_forks (
    program VARCHAR, compiler VARCHAR, heuristic VARCHAR, level VARCHAR, site VARCHAR, "function" VARCHAR, called VARCHAR,
    entries BIGINT, speedup DOUBLE, share DOUBLE, features FLOAT[]
);

-- A partition a program that was held out of an evolution, and a level. A run with a `difference` has no time.
CREATE TABLE inlining_runs (
    program VARCHAR, compiler VARCHAR, heuristic VARCHAR, level VARCHAR, policy VARCHAR, round BIGINT,
    seconds DOUBLE, peak_bytes BIGINT, code_bytes BIGINT, functions BIGINT,
    asked BIGINT, refused BIGINT, guarded BIGINT, decision_ns DOUBLE, difference VARCHAR,
    toolchain VARCHAR, machine VARCHAR, binary_bytes BIGINT
);

-- Likewise. `reachable`, `size` and `memory` are ratios to the baseline of the medians after them.
CREATE TABLE inlining_results (
    program VARCHAR, compiler VARCHAR, heuristic VARCHAR, level VARCHAR, policy VARCHAR,
    speedup DOUBLE, ci_low DOUBLE, ci_high DOUBLE, p_value DOUBLE, pairs BIGINT, control DOUBLE, verdict VARCHAR,
    reachable DOUBLE, size DOUBLE, memory DOUBLE, functions DOUBLE, code_bytes DOUBLE, peak_bytes DOUBLE, seconds DOUBLE,
    refused DOUBLE, guarded DOUBLE, decision_ns DOUBLE, difference VARCHAR, toolchain VARCHAR, machine VARCHAR,
    binary_bytes DOUBLE
);

-- A row each time that a model was made, promoted or rolled back. `family` is trained or inline. `release` names a folder
-- of artefacts/releases, and is null for the shipped model.
CREATE TABLE promotions (
    "at" TIMESTAMP, compiler VARCHAR, family VARCHAR, "action" VARCHAR, "release" VARCHAR, previous VARCHAR, reason VARCHAR
);

-- A partition a release that was not promoted, with the latest reason.
CREATE TABLE refusals ("release" VARCHAR, reason VARCHAR);

-- A row a retraining. The figures are the challenger's over the champion, on held-out programs.
CREATE TABLE nights (
    "at" TIMESTAMP, compiler VARCHAR, measured VARCHAR[], waiting VARCHAR[], failed VARCHAR[], programs BIGINT,
    speedup DOUBLE, ci_low DOUBLE, ci_high DOUBLE, control DOUBLE, code_size DOUBLE, compile_time DOUBLE,
    regression BOOLEAN, promoted BOOLEAN, reason VARCHAR, "release" VARCHAR, toolchain VARCHAR, machine VARCHAR
);

-- Whole. A sample of the forks as they were on the last night whose data passed the checks, to tell drift by.
CREATE TABLE reference_forks (
    program VARCHAR, source_key VARCHAR, site VARCHAR, scope VARCHAR, "action" VARCHAR, gain DOUBLE, twin_gap DOUBLE,
    probe_ticks DOUBLE, measured_at TIMESTAMP
);

-- The public views. The tables behind them are in the schema `stored`.

CREATE VIEW programs AS
SELECT program, program AS name, p.* EXCLUDE (program),
       CASE WHEN f.cause IS NULL THEN 'ok' ELSE 'failed' END AS status, f.stage AS failed_stage, f.cause AS error
FROM stored.programs p FULL JOIN stored.failures f USING (program);

CREATE VIEW sites AS
SELECT s.* EXCLUDE (heuristics, features), unnest(s.heuristics) AS heuristic, map(f.names, f.features) AS features
FROM stored.sites s LEFT JOIN stored.features f USING (program, site);

CREATE VIEW branches AS SELECT * EXCLUDE (features) FROM stored.branches;
CREATE VIEW branch_quality AS FROM stored.branch_quality;
CREATE VIEW branch_features AS FROM stored.branch_features;

CREATE VIEW compilations AS FROM stored.compilations;
CREATE VIEW mx_results AS FROM stored.mx_results;

CREATE VIEW observations AS FROM stored.raw_observations;
CREATE VIEW observation_history AS FROM stored.observation_history;
CREATE VIEW filtered_observations AS FROM stored.filtered_observations;
CREATE VIEW models AS FROM stored.models;
CREATE VIEW evaluations AS FROM stored.evaluations;
CREATE VIEW validation_runs AS FROM stored.validation_runs;
CREATE VIEW validations AS FROM stored.validations
UNION ALL BY NAME
SELECT program, compiler, heuristic, policy, speedup, ci_low, ci_high, p_value, pairs, control, verdict,
       difference IS NULL AS outputs_match, difference, size AS code_size, toolchain, machine
FROM stored.inlining_results WHERE starts_with(policy, level);

CREATE VIEW trials AS FROM stored.trials;
CREATE VIEW tunings AS FROM stored.tunings;
CREATE VIEW characterisations AS FROM stored.characterisations;
CREATE VIEW machines AS FROM stored.machines;
CREATE VIEW feedback AS FROM stored.feedback;

CREATE VIEW genomes AS FROM stored.genomes;
CREATE VIEW call_forks AS FROM stored.call_forks;
CREATE VIEW inlining_runs AS FROM stored.inlining_runs;
CREATE VIEW inlining_results AS FROM stored.inlining_results;

CREATE VIEW promotions AS FROM stored.promotions;
CREATE VIEW refusals AS FROM stored.refusals;
CREATE VIEW nights AS FROM stored.nights;

-- What changed since the run before, in graphs or in weights?
WITH previous AS (
  SELECT max(run_id) AS run_id FROM runs
  WHERE run_id < (SELECT run_id FROM runs WHERE `current`)
), pair AS (
  SELECT run_id, false AS is_later FROM previous
  UNION ALL SELECT run_id, true FROM runs WHERE `current`
), seen AS (
  SELECT is_later, path, graph_index, sha256, variables_hash, nodes + function_nodes AS nodes
  FROM all_graphs JOIN pair USING (run_id)
  UNION ALL
  -- Keras and TFLite files, if both runs read them.
  SELECT is_later, path, 0, sha256, NULL, NULL
  FROM all_models JOIN pair USING (run_id) ANTI JOIN all_graphs USING (run_id, path)
  WHERE sha256 IS NOT NULL
    AND (SELECT count(DISTINCT run_id) FROM all_models JOIN pair USING (run_id)) = 2
), earlier AS (
  SELECT * FROM seen WHERE NOT is_later
), later AS (
  SELECT * FROM seen WHERE is_later
)
SELECT CASE WHEN earlier.sha256 IS NULL THEN 'added'
            WHEN later.sha256 IS NULL THEN 'removed'
            WHEN earlier.sha256 = later.sha256 THEN 'retrained'
            ELSE 'changed' END AS change,
       earlier.nodes AS nodes_before, later.nodes AS nodes_now, path, graph_index
FROM earlier FULL JOIN later USING (path, graph_index)
WHERE earlier.sha256 IS DISTINCT FROM later.sha256 OR earlier.variables_hash <> later.variables_hash
ORDER BY change, path, graph_index

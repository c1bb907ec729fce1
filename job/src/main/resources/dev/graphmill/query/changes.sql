-- What changed since the run before?
WITH previous AS (
  SELECT max(run_id) AS run_id FROM runs
  WHERE run_id < (SELECT run_id FROM runs WHERE `current`)
), earlier AS (
  SELECT path, graph_index, sha256, nodes + function_nodes AS nodes
  FROM all_graphs JOIN previous USING (run_id)
), later AS (
  SELECT path, graph_index, sha256, nodes + function_nodes AS nodes FROM graphs
)
SELECT CASE WHEN earlier.sha256 IS NULL THEN 'added'
            WHEN later.sha256 IS NULL THEN 'removed'
            ELSE 'changed' END AS change,
       earlier.nodes AS nodes_before, later.nodes AS nodes_now, path, graph_index
FROM earlier FULL JOIN later USING (path, graph_index)
WHERE earlier.sha256 IS DISTINCT FROM later.sha256
ORDER BY change, path, graph_index

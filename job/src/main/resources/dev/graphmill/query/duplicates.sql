-- Which graphs are copies of each other, whatever their names and weights?
SELECT count(*) AS graphs, count(DISTINCT weights_hash) AS sets_of_weights,
       count(DISTINCT sha256) AS distinct_files, max(nodes + function_nodes) AS nodes,
       structure_hash, concat_ws(' ', slice(sort_array(collect_set(path)), 1, 3)) AS first_paths
FROM structures JOIN graphs USING (path, graph_index)
WHERE structure_hash IS NOT NULL
GROUP BY structure_hash
HAVING count(DISTINCT path) > 1
ORDER BY graphs DESC, nodes DESC, structure_hash

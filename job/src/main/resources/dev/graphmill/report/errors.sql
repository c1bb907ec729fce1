-- A fault that several steps or graphs of a file ran into is one row.
SELECT path, code, message, graph_index IS NULL AS unreadable, min(graph_index) AS graph_index,
       concat_ws(', ', CAST(sort_array(collect_set(graph_index)) AS ARRAY<STRING>)) AS graph_indices,
       count(*) OVER () AS total
FROM errors
GROUP BY path, code, message, errors.graph_index IS NULL
ORDER BY code, path, message, unreadable
LIMIT {{mostErrors}}

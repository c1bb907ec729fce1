-- Which models have the most loops?
SELECT sum(IF(op = 'LoopCond', nodes + function_nodes, 0)) AS v1_loops,
       sum(IF(op LIKE '%While', nodes + function_nodes, 0)) AS functional_loops,
       sum(IF(op LIKE '%NextIteration', nodes + function_nodes, 0)) AS back_edges,
       path, graph_index
FROM op_counts
WHERE op IN ('LoopCond', 'NextIteration', 'RefNextIteration', 'While', 'StatelessWhile')
GROUP BY path, graph_index
ORDER BY v1_loops + functional_loops DESC, back_edges DESC, path
LIMIT 25

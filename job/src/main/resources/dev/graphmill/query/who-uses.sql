-- Which models use a given op?
-- :op = Conv2D
SELECT nodes + function_nodes AS nodes, op, path, graph_index
FROM op_counts
WHERE lower(op) = lower(:op)
ORDER BY 1 DESC, path, graph_index

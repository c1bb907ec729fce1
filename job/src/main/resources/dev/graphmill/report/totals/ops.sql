SELECT left(op, 1000) AS name, sum(nodes + function_nodes) AS nodes
FROM op_counts
GROUP BY op
ORDER BY nodes DESC, name
LIMIT 12

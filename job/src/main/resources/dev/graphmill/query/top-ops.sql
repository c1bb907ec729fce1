-- Which ops does the fleet use most?
SELECT op, sum(nodes + function_nodes) AS nodes, count(*) AS graphs
FROM op_counts
GROUP BY op
ORDER BY nodes DESC, op
LIMIT 25

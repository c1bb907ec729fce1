SELECT pass AS name, sum(nodes_removed) AS nodes
FROM pass_stats
GROUP BY pass
HAVING sum(nodes_removed) > 0
ORDER BY nodes DESC, name
LIMIT 15

SELECT pass AS name, sum(nodes_removed) AS nodes, sum(changes) AS changes
FROM pass_stats
GROUP BY pass
HAVING sum(changes) > 0
ORDER BY nodes DESC, name
LIMIT 15

-- A pass such as inline-calls leaves more nodes than it found.
SELECT pass AS name, sum(greatest(nodes_removed, 0)) AS removed, sum(greatest(-nodes_removed, 0)) AS added
FROM pass_stats
WHERE nodes_removed != 0
GROUP BY pass
ORDER BY removed + added DESC, name

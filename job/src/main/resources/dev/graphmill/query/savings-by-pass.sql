-- What did each pass save?
SELECT pass, sum(nodes_removed) AS nodes_removed, sum(changes) AS changes,
       count_if(changes > 0) AS graphs_changed, round(sum(nanos) / 1e9, 2) AS seconds
FROM pass_stats
GROUP BY pass
ORDER BY nodes_removed DESC, pass

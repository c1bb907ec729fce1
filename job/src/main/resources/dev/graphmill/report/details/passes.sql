SELECT path, graph_index,
       struct(int(changes = 0) AS place, pass, changes, nodes_removed, declined, declined_reasons) AS detail
FROM pass_stats
WHERE changes > 0 OR declined > 0 OR nodes_removed != 0

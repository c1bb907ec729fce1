SELECT path, graph_index, struct(0 AS place, pass, reason, function, node, op) AS detail
FROM declined

SELECT path, graph_index, struct(-count(*) AS place, type, count(*) AS layers) AS detail
FROM layers
GROUP BY path, graph_index, type

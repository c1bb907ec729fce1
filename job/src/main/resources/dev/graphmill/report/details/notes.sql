SELECT path, graph_index, struct(int(key != 'warning') AS place, pass, function, node, key, value) AS detail
FROM pass_notes

SELECT path, graph_index, struct(position AS place, name, type, parent) AS detail
FROM layers

SELECT path, graph_index, struct(-bytes AS place, name, layer, dtype, shape, bytes) AS detail
FROM tensors

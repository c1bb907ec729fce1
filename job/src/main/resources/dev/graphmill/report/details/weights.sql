SELECT path, graph_index,
       struct(-bytes AS place, storage, dtype, tensors, bytes, largest, largest_bytes) AS detail
FROM weights

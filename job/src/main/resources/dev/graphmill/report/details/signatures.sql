-- TensorFlow's own signatures, such as the initializer, come last.
SELECT path, graph_index,
       struct(int(startswith(signature, '__')) AS place, signature, direction, key, tensor, dtype, shape) AS detail
FROM signatures

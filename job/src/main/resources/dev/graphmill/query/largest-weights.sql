-- Which models have the most bytes of weights?
SELECT sum(bytes) AS bytes, sum(elements) AS elements, max_by(dtype, bytes) AS mostly,
       max_by(largest, largest_bytes) AS largest_tensor, path, graph_index
FROM weights
GROUP BY path, graph_index
ORDER BY 1 DESC, path
LIMIT 25

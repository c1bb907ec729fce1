-- What could not be read, and why?
SELECT code, path, graph_index, message
FROM errors
ORDER BY code, path, graph_index

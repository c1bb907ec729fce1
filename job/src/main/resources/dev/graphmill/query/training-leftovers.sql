-- Which models still hold training or debugging nodes?
SELECT rule, concat_ws(' ', sort_array(collect_set(op))) AS ops, bool_or(reachable) AS reachable, path
FROM findings
WHERE rule IN ('training-op', 'debug-op')
GROUP BY path, rule
ORDER BY rule DESC, path

-- Which models touch files, the network or host code, beyond saving and loading themselves?
SELECT concat_ws(' ', sort_array(collect_set(op))) AS ops, bool_or(reachable) AS reachable, path
FROM findings
WHERE rule IN ('host-effect', 'opaque-payload') AND severity != 'info'
GROUP BY path
ORDER BY reachable DESC, path

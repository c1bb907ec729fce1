SELECT rule AS name, severity, count(DISTINCT path, graph_index) AS graphs
FROM findings
GROUP BY rule, severity
ORDER BY array_position(array('error', 'warning', 'info'), severity), graphs DESC, name

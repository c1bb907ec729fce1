SELECT rule, severity, count(DISTINCT path, graph_index) AS models, count(*) AS findings
FROM findings
GROUP BY rule, severity
ORDER BY array_position(array('error', 'warning', 'info'), severity), models DESC, rule

SELECT path, graph_index,
       struct(array_position(array('error', 'warning', 'info'), severity) AS place, rule, severity,
              count(*) AS findings) AS detail
FROM findings
GROUP BY path, graph_index, rule, severity

SELECT path, graph_index,
       struct(array_position(array('error', 'warning', 'info'), severity) AS place,
              rule, severity, function, node, op, message, reason) AS detail
FROM waived_findings

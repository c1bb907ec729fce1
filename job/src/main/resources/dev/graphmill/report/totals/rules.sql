SELECT rule, severity, count(DISTINCT path, graph_index) AS models, count(*) AS findings
FROM findings
-- A file that could not be read is no model. The list of failures has it.
WHERE rule != 'not-audited' OR path IN (SELECT path FROM graphs{{#has.models}} UNION SELECT path FROM models WHERE format != 'unread'{{/has.models}})
GROUP BY rule, severity
ORDER BY array_position(array('error', 'warning', 'info'), severity), models DESC, rule

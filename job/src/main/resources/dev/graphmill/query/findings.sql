-- What did the audit find, gravest first?
SELECT severity, rule, count(DISTINCT path) AS models, count(*) AS findings, min(remedy) AS remedy
FROM findings
GROUP BY severity, rule
ORDER BY array_position(array('error', 'warning', 'info'), severity), models DESC, rule

-- Which ops keep the most models out of XLA clusters?
SELECT op, reason, count(DISTINCT path) AS models, count(*) AS nodes
FROM cluster_blockers
WHERE reason IN ('no-kernel', 'unknown-op', 'unsupported-type', 'excluded-op', 'ref-input')
GROUP BY op, reason
ORDER BY models DESC, nodes DESC, op
LIMIT 25
